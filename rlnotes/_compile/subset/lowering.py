"""Two changes to how numba counts references, for a user's function and for what it calls."""

from typing import Any, ClassVar

from llvmlite import ir as llvm
from numba import types
from numba.core import ir, lowering, typed_passes
from numba.core.compiler_machinery import register_pass

from rlnotes._compile import jit

_GROWING = types.List, types.DictType
_SUCCESS = 0, -2  # numba's codes for a function that returns a value, and for one that returns None


class _Lower(lowering.Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        """The caller keeps its arguments alive, so their references need no counting here. That
        would take a fifth of a learner's time."""
        super().pre_lower()
        blocks = self.func_ir.blocks.values()
        assignments = [step for block in blocks for step in block.find_insts(ir.Assign)]
        targets = [step.target.name for step in assignments]
        self._borrowed, self._is_counting = set[str](), True
        for step in assignments:
            if isinstance(step.value, ir.Arg):
                name, source = step.target.name, f"arg.{step.value.name}"
            elif isinstance(step.value, ir.Var) and step.value.name in self._borrowed:
                name, source = step.target.name, step.value.name
            else:
                continue
            kind = self.typeof(name)
            is_plain_copy = kind == self.typeof(source) and targets.count(name) == 1
            if is_plain_copy and not isinstance(kind, _GROWING):
                self._borrowed.add(name)

    def lower_inst(self, step: ir.Stmt) -> None:
        if isinstance(step, ir.Assign):
            self._is_counting = step.target.name not in self._borrowed
        elif isinstance(step, ir.Del):
            self._is_counting = step.value not in self._borrowed
        super().lower_inst(step)
        self._is_counting = True

    def incref(self, kind: types.Type, value: llvm.Value) -> None:
        if self._is_counting:
            super().incref(kind, value)

    def decref(self, kind: types.Type, value: llvm.Value) -> None:
        if self._is_counting:
            super().decref(kind, value)

    def lower_function_body(self) -> Any:
        """numba frees nothing when an exception passes. Lists and dicts can grow without limit in
        a loop that is then stopped, so those are freed."""
        entry = super().lower_function_body()
        growing = [name for name in self.varmap if isinstance(self.typeof(name), _GROWING)]
        for terminator in [block.terminator for block in self.function.blocks]:
            if _returns_error(terminator):
                self.builder.position_before(terminator)
                for name in growing:
                    self.decref(self.typeof(name), self.builder.load(self.varmap[name]))
        return entry


def _returns_error(instruction: llvm.Instruction) -> bool:
    if not isinstance(instruction, llvm.Ret):
        return False
    return getattr(instruction.return_value, "constant", None) not in _SUCCESS


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "rlnotes_lowering", _Lower


class OverloadCompiler(jit.Compiler):
    """Compiles our versions of operations, which a user's function calls.

    replaced: for some of numba's passes, the one of ours that takes its place.
    """

    replaced: ClassVar[dict[type, type]] = {typed_passes.NativeLowering: _Lowering}

    def define_pipelines(self) -> list[Any]:
        (steps,) = super().define_pipelines()
        steps.passes = [(self.replaced.get(step, step), text) for step, text in steps.passes]
        steps.finalize()
        return [steps]
