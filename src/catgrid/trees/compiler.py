"""A way through Numba's compiler that takes under half the time.

Numba optimises every function twice, together with all that it calls, and makes machine code of
it, so the deepest kernels would be compiled seven times over. Here that happens once, in the kernel
that Python calls. Numba has no public way to ask for this. Its private names are kept to this file,
which `jit` imports only for the releases of Numba that it was tested with.
"""

from copy import copy
from functools import cache
from typing import Any

from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

# Kernels have no closures, array expressions, branches on types or calls of `literally`.
UNUSED_PASSES = {
    "dead_branch_prune",
    "find_literally",
    "inline_closure_likes",
    "inline_inlinables",
    "inline_overloads",
    "literal_unroll",
    "LiteralPropagation",
    "make_function_op_code_to_jit_function",
    "nopython_rewrites",
    "rewrite_semantic_constants",
    "with_lifting",
}


class Library(JITCodeLibrary):
    """A kernel's code, and that of every kernel which it reaches."""

    def add_ir_module(self, module: Any) -> None:
        """What only unpacks Python's arguments is long, and not worth optimising."""
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Optimising the whole covers this."""

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization, options.slp_vectorization = True, False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)  # first: the linker drops what nothing calls yet
            for callee in getattr(library, "callees", ()):
                self.add_linking_library(callee)


class InnerLibrary(Library):
    def finalize(self) -> None:
        """Keep the code as it is for the callers. The engine gets only the variables."""
        self._finalized, self.callees = True, self._linking_libraries
        variables = self._get_module_for_linking().global_variables
        self._final_module = binding.parse_assembly("".join(f"{v}\n" for v in variables))
        self._finalize_final_module()


def general(kind: Any) -> Any:
    """A kernel's integers arrive as int64, or each width and constant would get a copy of it."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


@cache
def remembering(context: Any) -> Any:
    """A typing context that works out each call's type once, not at every use."""
    own, known = copy(context), {}

    def resolve(function: Any, kinds: Any, named: Any) -> Any:
        if isinstance(function, types.Dispatcher):
            kinds = [*map(general, kinds)]
        key = function, tuple(kinds), tuple(dict(named).items())
        if key not in known:
            known[key] = context.resolve_function_type(function, kinds, named)
        return known[key]

    own.resolve_function_type = resolve
    return own


class Shortened(Compiler):
    def define_pipelines(self) -> Any:
        state, pipelines = self.state, super().define_pipelines()
        library = InnerLibrary if state.flags.no_cpython_wrapper else Library
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = remembering(state.typingctx)
        for pipeline in pipelines:
            pipeline.passes = [p for p in pipeline.passes if p[0].name() not in UNUSED_PASSES]
        return pipelines


def load_lightly(dispatcher: Any) -> None:
    """Have cached code load without the import of every function that Numba can compile."""
    stored = dispatcher._cache

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with stored._guard_against_spurious_io_errors():
            return stored._load_overload(signature, context)

    stored.load_overload = load
