"""Loads a .pt2, with the operators that it needs; converts tensors to and from NumPy's."""

import contextlib
import importlib
from typing import Any

import torch

from .protocol import Json, Trouble, brief, require
from .runner import Tensor

# The modules that define a namespace's operators. A model only chooses among these.
QUANTIZED = [
    "torch.ao.quantization.fx._decomposed",
    "torchao.quantization.pt2e",
    "executorch.exir.passes._quant_patterns_and_replacements",
    "executorch.kernels.quantized",
]
DEFINED_IN = {
    "quantized_decomposed": QUANTIZED,
    "torchao": ["torchao.quantization.quant_primitives"],
    "export": ["torch.export.custom_ops", "torchao.quantization"],
    "llama": ["executorch.extension.llm.custom_ops.custom_ops"],
    "cortex_m": ["executorch.backends.cortex_m.ops.operators"],
    "et_vk": ["executorch.backends.vulkan.custom_ops_lib"],
    "torchvision": ["torchvision"],
    "dim_order_ops": ["executorch.exir"],
    "executorch_prim": ["executorch.exir"],
}
# An operator lasts as long as its library does.
libraries: list[Any] = []


def register_operators(request: Json) -> None:
    for namespace in request["namespaces"]:
        for module in DEFINED_IN.get(namespace, []):
            # If it is missed, loading says which operator is.
            with contextlib.suppress(ImportError):
                importlib.import_module(module)
    for module in request["imports"]:
        require(module, module)
    if "tosa" in request["namespaces"]:
        libraries.append(library := torch.library.Library("tosa", "FRAGMENT"))
        if not hasattr(torch.ops.tosa, "CUSTOM"):
            library.define(
                "CUSTOM(Tensor[] inputs, str operator_name, str domain_name,"
                " int[] implementation_attrs) -> Tensor[]"
            )
            library.impl("CUSTOM", grid_sample, "CompositeExplicitAutograd")
        elif not torch.ops.tosa.CUSTOM.default.has_kernel_for_dispatch_key("CPU"):
            library.impl("CUSTOM", grid_sample, "CPU")


def grid_sample(inputs: Any, name: str, domain: str, attributes: Any) -> Any:
    """The grid sampler that tosa.CUSTOM stands for: its image comes in and goes out as NHWC."""
    prefix = "torch.nn.functional.grid_sample."
    if not name.startswith(prefix):
        raise NotImplementedError(f"{domain} {name} has no implementation: see --import")
    words = name[len(prefix) :].split(".")
    option = dict(zip(words[::2], words[1::2], strict=False))
    image, grid = inputs
    result = torch.nn.functional.grid_sample(
        image.permute(0, 3, 1, 2),
        grid,
        option["mode"],
        option["padding"],
        option["align_corners"] == "True",
    )
    return [result.permute(0, 2, 3, 1).contiguous()]


def load_programs(file: Json) -> dict[str, Any]:
    def whole_archive(stream: Any) -> Any:
        package = importlib.import_module("torch.export.pt2_archive._package")
        return package.load_pt2(stream).exported_programs

    def one_program(stream: Any) -> Any:
        return {"model": torch.export.load(stream)}

    def edge_program(stream: Any) -> Any:
        return {"model": importlib.import_module("executorch.exir").load(stream.name)}

    errors = []
    for load in whole_archive, one_program, edge_program:
        try:
            with open(file["path"], "rb") as stream:
                programs = dict(load(stream))
        except ImportError:
            continue
        except Exception as error:
            errors.append(brief(error))
            continue
        if any(w.is_meta for program in programs.values() for w in program.state_dict.values()):
            raise Trouble(f"{file['label']} was saved without its weights: try diff or check")
        if programs:
            return programs
    raise Trouble(
        f"PyTorch {torch.__version__} cannot load {file['label']}: "
        f"{errors[0] if errors else 'no program'}. It needs the release that saved it, "
        "`pip install executorch torchao` for their operators, and --import for your own"
    )


def from_torch(value: Any) -> Tensor:
    tensor = torch.as_tensor(value).detach().resolve_conj().resolve_neg()
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype.startswith(("bfloat", "float8")):
        tensor = tensor.float()
    return Tensor(tensor.numpy(), dtype)


def to_torch(value: Any, declared: Json) -> Any:
    """A copy in the dtype and dim order that the model declares."""
    if not declared["dtype"]:
        return value
    order = declared["order"] if len(declared["order"]) == value.ndim else range(value.ndim)
    dtype = getattr(torch, declared["dtype"])
    tensor = torch.empty_permuted(value.shape, list(order), dtype=dtype)
    return tensor.copy_(torch.from_numpy(value.copy()))


def from_sample(value: Any) -> Any:
    return from_torch(value).values if isinstance(value, torch.Tensor) else value
