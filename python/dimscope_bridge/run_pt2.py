"""A .pt2 in PyTorch."""

import copy
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .protocol import Json
from .pytorch import from_sample, from_torch, load_programs, to_torch
from .runner import Feed, Output, Result, Tensor


def user_specs(exported: Any) -> list[Any]:
    return [spec for spec in exported.graph_signature.input_specs if spec.kind.name == "USER_INPUT"]


def arguments(exported: Any, program: Json, feed: Feed) -> list[Any]:
    """An input that export made a constant has to have that value."""
    return [
        spec.arg.value
        if hasattr(spec.arg, "value")
        else to_torch(feed.slots[declared["slot"]], declared)
        for spec, declared in zip(user_specs(exported), program["inputs"], strict=True)
    ]


def if_changed(old: Any, new: Any) -> Tensor | None:
    return None if old.shape == new.shape and new.equal(old) else from_torch(new)


class Model:
    def __init__(self, file: Json) -> None:
        torch.set_grad_enabled(False)
        self.programs = load_programs(file)
        self.modules: dict[str, Any] = {}
        self.initial: dict[str, dict[str, Any]] = {}

    def open(self, program: Json, fresh: bool) -> tuple[Any, Any]:
        name = program["name"] if program["name"] in self.programs else next(iter(self.programs))
        if name not in self.modules:
            self.modules[name] = self.programs[name].module()
            self.initial[name] = {k: v.clone() for k, v in self.modules[name].named_buffers()}
        self.buffers = self.initial[name]
        if fresh:
            torch.manual_seed(0)
            for key, buffer in self.modules[name].named_buffers():
                if not buffer.equal(self.buffers[key]):
                    buffer.copy_(self.buffers[key])
        return self.programs[name], self.modules[name]

    def examples(self, program: Json) -> Iterator[tuple[str, list[Any]]]:
        exported, _ = self.open(program, False)
        if exported.example_inputs:
            args, kwargs = exported.example_inputs
            spec = exported.call_spec.in_spec
            names = pytree.tree_unflatten([0] * spec.num_leaves, spec)[1]
            leaves = pytree.tree_leaves((args, {name: kwargs[name] for name in names}))
            yield "the saved sample inputs", [from_sample(leaf) for leaf in leaves]

    def defaults(self, program: Json) -> Iterator[str]:
        yield from ()

    def call(self, program: Json, feed: Feed, fresh: bool) -> Iterator[Result]:
        exported, module = self.open(program, fresh)
        inputs = arguments(exported, program, feed)
        given = copy.deepcopy(inputs)
        args, kwargs = pytree.tree_unflatten(inputs, exported.call_spec.in_spec)
        leaves, _ = pytree.tree_flatten_with_path(module(*args, **kwargs))
        result = Result([])
        for name, (path, leaf) in zip(exported.graph_signature.user_outputs, leaves, strict=False):
            if leaf is not None and not isinstance(leaf, str):
                key = ".".join(str(step.key) for step in path if hasattr(step, "key"))
                result.outputs.append(Output(str(name), key, from_torch(leaf)))
        for name, buffer in module.named_buffers():
            result.state[f"buffer {name}"] = if_changed(self.buffers[name], buffer)
        for declared, old, new in zip(program["inputs"], given, inputs, strict=True):
            if isinstance(old, torch.Tensor):
                result.state[f"input {declared['slot']}"] = if_changed(old, new)
        yield result

    def layers(self, program: Json, feed: Feed) -> Iterator[tuple[str, Tensor]]:
        exported, _ = self.open(program, True)
        wanted = {tensor["name"] for tensor in program["tensors"]}
        weights = {**exported.constants, **exported.state_dict, **copy.deepcopy(self.buffers)}
        inputs = iter(arguments(exported, program, feed))
        interpreter = torch.fx.Interpreter(exported.graph_module)
        interpreter.args_iter = (
            next(inputs) if spec.kind.name == "USER_INPUT" else weights.get(spec.target)
            for spec in exported.graph_signature.input_specs
        )
        for node in exported.graph.nodes:
            value = interpreter.env[node] = interpreter.run_node(node)
            if node.name in wanted and isinstance(value, torch.Tensor):
                yield node.name, from_torch(value)
            for dead in interpreter.user_to_last_uses.get(node, []):
                del interpreter.env[dead]
