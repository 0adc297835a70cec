"""Where each op of a model runs on Apple's Neural Engine or Arm's Ethos-U, and why.

>>> import seamline
>>> plan = seamline.plan("model.mlpackage", target="m4-pro")
>>> [op.output for op in plan.ops if op.why == "unsupported"]
>>> seamline.fix("model.mlpackage").save("fixed.mlpackage")
"""

from seamline._core import VERSION, Error

TYPE_CHECKING = False  # as typing's own, which takes longer to import than most plans take
if TYPE_CHECKING:
    from seamline._jobs import diff, fix, plan
    from seamline._options import Options
    from seamline._parts import Cause, DiffOp, Finding, Op, Reason, Rival, Segment, Switch, Trial
    from seamline._results import Diff, Fix, Plan
    from seamline._running import Fault, OutputCheck, Outputs, Verification, run, verify
    from seamline.source_map import save_source_map
else:
    # The `seamline` command starts by importing this package, and needs none of these.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'seamline' has no attribute '{name}'")
        from seamline import _jobs, _options, _parts, _results, _running, source_map

        modules = (_jobs, _options, _parts, _results, _running, source_map)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__version__ = VERSION
__all__ = [
    "Cause",
    "Diff",
    "DiffOp",
    "Error",
    "Fault",
    "Finding",
    "Fix",
    "Op",
    "Options",
    "OutputCheck",
    "Outputs",
    "Plan",
    "Reason",
    "Rival",
    "Segment",
    "Switch",
    "Trial",
    "Verification",
    "diff",
    "fix",
    "plan",
    "run",
    "save_source_map",
    "verify",
]
