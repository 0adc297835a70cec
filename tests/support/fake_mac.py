"""Runs the capture script as if on a Mac: `python fake_mac.py ARGUMENTS`.

coremltools' Python classes are the real ones. Only what they reach outside Python is replaced: the
native module, and the link to a phone. This "Core ML" puts convs on the ANE and all else on the
CPU. A model whose name has "hang" or "crash" in it does that.
"""

import json
import os
import platform
import shutil
import sys
import tempfile
import time
import types
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools/python/assets"))


def log(event, **facts):
    with open(Path.home() / "native.log", "a") as file:
        print(json.dumps({"event": event, **facts}), file=file)


def structure_of(spec):
    from coremltools.models import compute_plan as cp

    def named(values):
        kind = cp.MLModelStructureProgramValueType()
        return [cp.MLModelStructureProgramNamedValueType(value.name, kind) for value in values]

    def block(proto):
        ops = [
            cp.MLModelStructureProgramOperation(
                {},
                op.type if op.type == "const" else f"ios17.{op.type}",
                named(op.outputs),
                [block(inner) for inner in op.blocks],
                None,
            )
            for op in proto.operations
        ]
        return cp.MLModelStructureProgramBlock(named(proto.inputs), ops, list(proto.outputs))

    network = program = pipeline = None
    if spec.HasField("mlProgram"):
        program = cp.MLModelStructureProgram(
            {
                name: cp.MLModelStructureProgramFunction(
                    named(f.inputs), block(f.block_specializations[f.opset])
                )
                for name, f in spec.mlProgram.functions.items()
            }
        )
    elif spec.HasField("neuralNetwork"):
        network = cp.MLModelStructureNeuralNetwork(
            [
                cp.MLModelStructureNeuralNetworkLayer(
                    layer.name,
                    layer.WhichOneof("layer"),
                    list(layer.input),
                    list(layer.output),
                    None,
                )
                for layer in spec.neuralNetwork.layers
            ]
        )
    elif spec.HasField("pipeline"):
        stages = enumerate(spec.pipeline.models)
        pipeline = cp.MLModelStructurePipeline([(f"model{i}", structure_of(m)) for i, m in stages])
    return cp.MLModelStructure(network, program, pipeline)


class Cpu:
    pass


class Gpu:
    pass


class Ane:
    pass


class PlanProxy:
    model_structure = None

    def usage(self, name):
        from coremltools.models import compute_device as cd
        from coremltools.models.compute_plan import MLComputePlanDeviceUsage

        devices = [cd.MLCPUComputeDevice(Cpu()), cd.MLGPUComputeDevice(Gpu())]
        devices += [cd.MLNeuralEngineComputeDevice(Ane())] if "conv" in name else []
        return MLComputePlanDeviceUsage(devices[2 if "conv" in name else 0], devices[::-1])

    def get_compute_device_usage_for_mlprogram_operation(self, op):
        return None if op.operator_name == "const" else self.usage(op.operator_name)

    def get_compute_device_usage_for_neuralnetwork_layer(self, layer):
        return self.usage(layer.type)

    def get_estimated_cost_for_mlprogram_operation(self, op):
        from coremltools.models.compute_plan import MLComputePlanCost

        return MLComputePlanCost(0.25) if "conv" in op.operator_name else None


class ModelProxy:
    def __init__(self, path, units, function_name, hints, asset):
        log("load", units=units)

    def newState(self):
        return "state"

    def predict(self, data, state):
        def describe(value):
            if hasattr(value, "mode"):
                return [value.mode, *value.size]
            return [value.dtype.name, *value.shape] if hasattr(value, "shape") else repr(value)

        log("predict", inputs={name: describe(value) for name, value in data.items()}, state=state)
        return {}

    @staticmethod
    def compileModel(path):
        import coremltools as ct

        log("compile", model=Path(path).name)
        if "hang" in Path(path).name:
            time.sleep(600)
        if "crash" in Path(path).name:
            os._exit(134)
        compiled = Path(tempfile.mkdtemp(suffix=".mlmodelc"))
        (compiled / "spec").write_bytes(ct.utils.load_spec(path).SerializeToString())
        return str(compiled)

    @staticmethod
    def get_model_structure(path):
        from coremltools.proto import Model_pb2

        if not path.endswith(".mlmodelc"):
            os._exit(134)
        return structure_of(Model_pb2.Model.FromString((Path(path) / "spec").read_bytes()))

    @staticmethod
    def get_compute_plan(path, units):
        from coremltools.models.compute_plan import MLComputePlan

        log("plan", units=units)
        if (analytics := Path.home() / "analytics.mil").exists():
            cache = Path.home() / "Library/Caches/python/com.apple.e5rt.e5bundlecache/27A1/AB"
            (cache / "CD.bundle/H16G.bundle").mkdir(parents=True, exist_ok=True)
            time.sleep(0.02)
            shutil.copyfile(analytics, cache / "CD.bundle/H16G.bundle/analytics.mil")
        proxy = PlanProxy()
        proxy.model_structure = ModelProxy.get_model_structure(path)
        return MLComputePlan(proxy)


def install_phone():
    """One iPhone, which puts every op on the GPU."""
    from coremltools.models.ml_program.experimental import model_structure_path
    from coremltools.models.ml_program.experimental import remote_device as remote

    kind, state = remote.DeviceType.IPHONE, remote.DeviceState.CONNECTED
    phone = remote.Device("Test phone", kind, "id", "udid", "26.1", "23B1", "enabled", state, None)
    remote._DeviceCtl.get_devices = staticmethod(lambda: [phone])

    def launch(self, build_directory, working_directory, credentials, clean):
        log("launch", team=credentials.development_team)
        return "session"

    async def load_on_device(device, compiled_model_path, compute_units, function_name):
        assert device.session == "session"
        plan, gpu = remote.ComputePlan, remote.ComputePlan.GPUDevice()
        structure = ModelProxy.get_model_structure(compiled_model_path)
        infos = {
            path: plan.OperationOrLayerInfo(plan.DeviceUsage(gpu, [gpu]), 0.5, path)
            for _, path in model_structure_path.map_model_structure_to_path(structure, [])
        }

        async def retrieve_compute_plan():
            return plan(infos)

        return types.SimpleNamespace(retrieve_compute_plan=retrieve_compute_plan)

    remote.Device._build_and_launch_model_runner_app = launch
    remote._RemoteMLModelService.load_on_device = staticmethod(load_on_device)


def install_native_layer():
    native = types.ModuleType("coremltools.libcoremlpython")
    native._MLModelProxy = ModelProxy
    native._MLComputePlanProxy = PlanProxy
    native._MLCPUComputeDeviceProxy = Cpu
    native._MLGPUComputeDeviceProxy = Gpu
    native._MLNeuralEngineComputeDeviceProxy = Ane
    # The colleague has no PyTorch, and importing it takes seconds.
    sys.modules.update(
        {native.__name__: native, "torch": None, "sklearn": None, "transformers": None}
    )
    if os.environ.get("FAKE_MAC_LACKS_NATIVE"):
        sys.modules[native.__name__] = None
    import coremltools as ct

    ct.models.utils._is_macos = lambda: True
    ct.models.utils._macos_version.cache_clear()
    if any(argument.startswith("--device") for argument in sys.argv):
        install_phone()


if __name__ == "__mp_main__":
    install_native_layer()
elif __name__ == "__main__":
    import seamline_capture

    platform.system = lambda: "Darwin"
    sys.exit(seamline_capture.main())
