"""Starts a program for `dragoman run`, and takes the native twin of each of its modules from the cache.

    launch.py DRAGOMAN CACHE STAMP DIAGNOSTICS PACKAGES (script FILE | module NAME | stdin -) ARGUMENT...

It imports only what the interpreter has loaded already, since the program must find `sys.modules` as it would without.
"""


def launch() -> None:
    import _frozen_importlib as bootstrap
    import _frozen_importlib_external as external
    import _imp
    import os
    import sys

    dragoman, cache, stamp, diagnostics, listed, mode, target = sys.argv[1:8]
    if sys.implementation.name != "cpython" or not (3, 11) <= sys.version_info[:2] <= (3, 14):
        found = "{} {}.{}".format(sys.implementation.name, *sys.version_info)
        print(
            f"dragoman: {found} is not CPython 3.11 to 3.14; the program runs uncompiled", file=sys.stderr, flush=True
        )
        os.execv(sys.executable, [sys.executable, *["-m"] * (mode == "module"), *sys.argv[7:]])
    packages = listed.split(",")
    identity = repr((stamp, sys.version, os.path.realpath(sys.executable), sys.flags.optimize)).encode()
    main = vars(sys.modules["__main__"])
    source_error = 65
    failures: list[str] = []

    def compile_into(entry: str, path: str) -> int:
        command = [dragoman, "build", "--lang=python", "--python", sys.executable, "--diagnostics", diagnostics]
        command += [f"--for-launcher={sys.flags.optimize}", "-o", entry, path]
        if not hasattr(os, "posix_spawn"):
            return os.spawnv(os.P_WAIT, dragoman, [f'"{word}"' for word in command])
        try:
            return os.waitstatus_to_exitcode(os.waitpid(os.posix_spawn(dragoman, command, os.environ), 0)[1])
        except OSError:
            return 0 if os.path.exists(entry) else 1

    def entry_for(path: str) -> str:
        with open(path, "rb") as file:
            content = identity + os.fsencode(path) + b"\0" + file.read()
        return os.path.join(cache, (_imp.source_hash(1, content) + _imp.source_hash(2, content)).hex() + ".so")

    def twin_of(path: str, check: "object" = None) -> "object":
        """The function that runs a file's body natively, or None. `check` raises what importing the file would."""
        entry = entry_for(path)
        if not os.path.exists(entry):
            if failures:
                return None
            if callable(check):
                check()
            status = compile_into(entry, path)
            if status == source_error and not check:
                raise SystemExit(status)
            if status:
                failures.append(path)
                return None
            if entry_for(path) != entry:
                os.remove(entry)
                return None
        try:
            # The cache drops what has been used least lately.
            if os.access(entry, os.W_OK):
                os.utime(entry)
            return _imp.create_dynamic(bootstrap.ModuleSpec("_dragoman", None, origin=entry)).execute
        except (ImportError, OSError):
            return None

    class SourceFileLoader(external.SourceFileLoader):
        def exec_module(self, module: "object") -> None:
            try:
                twin = twin_of(self.path, lambda: self.get_code(self.name))
            except (SyntaxError, ValueError, OSError):
                twin = None
            if callable(twin):
                bootstrap._call_with_frames_removed(twin, vars(module), self.path, False)
            else:
                super().exec_module(module)  # type: ignore[arg-type]

    # Tracebacks and warnings skip the frames of the import system, which they know by this name.
    loading = SourceFileLoader.exec_module
    loading.__code__ = loading.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")

    def is_wanted(name: str, path: str) -> bool:
        if any(name == package or name.startswith(package + ".") for package in packages):
            return True
        is_installed = path.startswith(library) or "site-packages" in path.removeprefix(home)
        return path.startswith(home) and not is_installed

    class PathFinder(external.PathFinder):
        @classmethod
        def find_spec(cls, name: str, path: "object" = None, target: "object" = None) -> "bootstrap.ModuleSpec | None":
            spec = super().find_spec(name, path, target)  # type: ignore[arg-type]
            if spec and spec.origin and type(spec.loader) is external.SourceFileLoader and is_wanted(name, spec.origin):
                spec.loader = SourceFileLoader(name, spec.origin)
            return spec

    library = os.path.join(os.path.dirname(os.__file__), "")
    folder = os.path.dirname(os.path.realpath(target)) if mode == "script" else os.getcwd()
    is_folder = mode == "script" and os.path.isdir(target)
    if is_folder:
        folder = os.path.abspath(target)
    home = os.path.join(folder, "")
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = folder
    elif is_folder:
        sys.path.insert(0, folder)
    sys.orig_argv[sys.orig_argv.index("-c") :] = ["-m"] * (mode == "module") + sys.argv[7:]
    sys.argv[:8] = ["-m" if mode == "module" else target]
    sys.meta_path[sys.meta_path.index(external.PathFinder)] = PathFinder
    del main["launch"]
    main["__doc__"] = None

    if mode == "stdin":
        path = main["__file__"] = "<stdin>"
        twin, code = None, compile(sys.stdin.buffer.read(), path, "exec", dont_inherit=True)
    elif mode == "script" and not is_folder:
        path = os.path.join(os.getcwd(), target)
        main.update(__file__=path, __cached__=None, __loader__=external.SourceFileLoader("__main__", path))
        twin, code = twin_of(path), None
    else:
        import runpy

        private = vars(runpy)
        try:
            if is_folder:
                _, spec, code = private["_get_main_module_details"](private["_Error"])
            else:
                _, spec, code = private["_get_module_details"](target, private["_Error"])
                sys.argv[0] = spec.origin
        except private["_Error"] as error:
            raise SystemExit(f"{sys.executable}: {error}") from None
        path = spec.origin
        main.update(
            __file__=path, __cached__=spec.cached, __loader__=spec.loader, __package__=spec.parent, __spec__=spec
        )
        twin = twin_of(path) if isinstance(spec.loader, external.SourceFileLoader) else None

    try:
        if callable(twin):
            twin(main, path, True)
        else:
            exec(code or compile(main["__loader__"].get_data(path), path, "exec", dont_inherit=True), main)
    except BaseException as error:
        # A bare `raise` adds nothing to the traceback, so this takes the launcher out of it.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        raise


try:
    launch()
except BaseException:
    __import__("sys").exception().__traceback__ = __import__("sys").exception().__traceback__.tb_next
    raise
