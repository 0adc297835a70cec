name: Seamline check
description: Fail when a model falls off the Neural Engine or the NPU, and mark the lines at fault

inputs:
  model:
    description: The model. For several, one path or glob on each line
    required: true
  target:
    description: Chips, products or runtimes, as in iphone15-pro,m4
  units:
    description: The compute units, as in cpu-and-ne
  max-switches:
    description: Fail above this many device switches
  min-offload:
    description: Fail below this percentage of the cost on the accelerator
  baseline:
    description: A file from `seamline check --save-baseline`
  settings:
    description: A settings file, with targets, thresholds and accepted fallbacks
  source-map:
    description: The source line of each op, from `seamline.save_source_map`
  etrecord:
    description: The ETRecord of a .pte, for the source line of each op
  args:
    description: Other flags of `seamline check`. Quotes group words, and nothing is expanded
  wheels:
    description: A folder with Seamline's wheel for Python 3.12. By default, one is built and cached
  code-scanning:
    description: "With true, upload the findings as alerts. It needs `security-events: write`"
    default: "false"
  category:
    description: Tells this check's alerts from those of another in the same repository
    default: seamline

outputs:
  passed:
    description: true or false; empty after bad input
    value: ${{ steps.check.outputs.passed }}
  markdown:
    description: The path of the report, as for a comment
    value: ${{ steps.check.outputs.markdown }}
  json:
    description: The path of the JSON document
    value: ${{ steps.check.outputs.json }}
  sarif:
    description: The path of the SARIF log
    value: ${{ steps.check.outputs.sarif }}

# No expression stands in a script: inputs reach one only as variables, and so stay data.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - id: key
      if: inputs.wheels == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" key >> "$GITHUB_OUTPUT"'
    - id: cache
      if: inputs.wheels == ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/seamline-wheels
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        WHEELS: ${{ inputs.wheels }}
      run: '"$GITHUB_ACTION_PATH/install"'
    - if: inputs.wheels == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.key.outputs.key }}
        path: ${{ runner.temp }}/seamline-wheels
    - id: check
      shell: bash
      env:
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_UNITS: ${{ inputs.units }}
        INPUT_MAX_SWITCHES: ${{ inputs.max-switches }}
        INPUT_MIN_OFFLOAD: ${{ inputs.min-offload }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_SOURCE_MAP: ${{ inputs.source-map }}
        INPUT_ETRECORD: ${{ inputs.etrecord }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CODE_SCANNING: ${{ inputs.code-scanning }}
      run: |
        programs=$RUNNER_TEMP/seamline-venv/bin
        "$programs/python" "$GITHUB_ACTION_PATH/check.py" "$programs/seamline"
    - if: ${{ !cancelled() && inputs.code-scanning == 'true' && steps.check.outputs.passed != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: ${{ inputs.category }}
