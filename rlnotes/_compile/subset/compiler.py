"""numba's pipeline for a user's function, with our steps in it."""

import re
from types import FunctionType
from typing import Any

from numba.core import ir_utils, postproc, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass

from rlnotes._compile.subset import lowering
from rlnotes._compile.subset.check import NOT_LISTED, SOMETIMES_NONE, Checker
from rlnotes._compile.subset.editing import refuse
from rlnotes._compile.subset.registry import Unsupported
from rlnotes._compile.subset.rewrite import rewrite
from rlnotes._util.introspection import is_installed

# numba's errors, and what they mean to the person who wrote the code.
_EXPLANATIONS = {
    r"readonly array|Cannot modify readonly|setitem\((list|tuple)\(\w+, \dd": "a list or an array "
    "from outside the function is changed (make it inside, or pass an array as a setting)",
    r"Unknown attribute '(\w+)'": r"`.\1` is not among what is compiled",
    r"setitem\(DictType\[.*,int64\]<.*, float64\)": "a dict holds whole numbers and is given a "
    "fraction (start it with 0.0, not 0)",
    r"setitem\(DictType.*, (DictType|list)": "a dict holds lists or dicts (arrays would do)",
    r"'with \(context manager\) as": "`with ... as` is not compiled (assign the value instead)",
    r"cell variable": "an inner function uses a variable that is first set below it",
    r">>> .*Optional": SOMETIMES_NONE,
    r"Cannot unify": "one variable holds two kinds of value",
    r"Cannot infer the type|imprecise type": "a list or dict is used before `append` or "
    "`[key] =` has put anything in it",
}


@register_pass(mutates_CFG=True, analysis_only=False)
class _Rewrite(FunctionPass):  # type: ignore[misc]
    _name = "rlnotes_rewrite"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        rewrite(function.blocks, state.func_id.func, returns_to_python=not state.flags.forceinline)
        function.blocks = ir_utils.simplify_CFG(function.blocks)
        function._definitions = ir_utils.build_definitions(function.blocks)
        postproc.PostProcessor(function).run()
        state.typingctx.refresh()  # so that it knows of the stand-ins that have just been made
        state.targetctx.refresh()
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Check(_Rewrite):
    _name = "rlnotes_check"

    def run_pass(self, state: Any) -> bool:
        Checker(state).run()
        return True


class SubsetCompiler(lowering.OverloadCompiler):
    """Compiles a user's function, or raises `Unsupported` with the reason why it cannot."""

    replaced = lowering.OverloadCompiler.replaced | {untyped_passes.InlineClosureLikes: _Rewrite}

    def define_pipelines(self) -> list[Any]:
        (steps,) = super().define_pipelines()
        steps.add_pass_after(_Check, typed_passes.NopythonTypeInference)
        # This one would join the operations on arrays, and so move some past a change to an array.
        steps.passes = [
            step for step in steps.passes if step[0] is not typed_passes.NopythonRewrites
        ]
        steps.finalize()
        return [steps]

    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except Unsupported:
            raise
        except Exception as error:  # numba has no one class for what it cannot do
            reason = _explanation(error)
            location = getattr(error, "loc", None)
            if location and not is_installed(location.filename):
                raise refuse(location, reason) from error
            raise Unsupported(f"in {function.__name__}, {reason}") from error


def _explanation(error: Exception) -> str:
    for pattern, explanation in _EXPLANATIONS.items():
        if match := re.search(pattern, str(error)):
            return match.expand(explanation)
    return NOT_LISTED
