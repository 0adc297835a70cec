"""Where each op of a model runs on Apple's Neural Engine or Arm's Ethos-U, and why.

>>> import seamline
>>> plan = seamline.plan("model.mlpackage", target="m4-pro")
>>> [op.output for op in plan.ops if op.why == "unsupported"]
>>> seamline.fix("model.mlpackage").save("fixed.mlpackage")
"""

from seamline._core import VERSION, Error

TYPE_CHECKING = False  # as typing's own, which takes longer to import than most plans take
if TYPE_CHECKING:
    from seamline._jobs import (
        check,
        compare,
        diff,
        explain,
        fix,
        inspect,
        learn,
        opt,
        plan,
        probe,
        split,
        targets,
        what_if,
    )
    from seamline._options import Options
    from seamline._parts import (
        Cause,
        DiffOp,
        Finding,
        Op,
        Part,
        Reason,
        Rival,
        Segment,
        Statement,
        Switch,
        Trial,
    )
    from seamline._result import Result
    from seamline._results import (
        Cases,
        Chart,
        Check,
        Comparison,
        Diff,
        Experiment,
        Explanation,
        Fix,
        Inspection,
        Lesson,
        Models,
        Passes,
        Plan,
        Probes,
        Rewrites,
        Split,
        Targets,
        WhatIf,
    )
    from seamline._running import Fault, OutputCheck, Outputs, TracedOp, Verification, run, verify
    from seamline.source_map import save_source_map
else:
    # The `seamline` command starts by importing this package, and needs none of these.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'seamline' has no attribute '{name}'")
        from importlib import import_module

        homes = ("_jobs", "_options", "_parts", "_results", "_running", "source_map")
        modules = (import_module(f"seamline.{home}") for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__version__ = VERSION
__all__ = [
    "Cases",
    "Cause",
    "Chart",
    "Check",
    "Comparison",
    "Diff",
    "DiffOp",
    "Error",
    "Experiment",
    "Explanation",
    "Fault",
    "Finding",
    "Fix",
    "Inspection",
    "Lesson",
    "Models",
    "Op",
    "Options",
    "OutputCheck",
    "Outputs",
    "Part",
    "Passes",
    "Plan",
    "Probes",
    "Reason",
    "Result",
    "Rewrites",
    "Rival",
    "Segment",
    "Split",
    "Statement",
    "Switch",
    "Targets",
    "TracedOp",
    "Trial",
    "Verification",
    "WhatIf",
    "check",
    "compare",
    "diff",
    "explain",
    "fix",
    "inspect",
    "learn",
    "opt",
    "plan",
    "probe",
    "run",
    "save_source_map",
    "split",
    "targets",
    "verify",
    "what_if",
]
