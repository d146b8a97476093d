/* Importing an extension: checking the interpreter, starting the runtime, and running the module's body.
 *
 * Until `find_runner` has checked the version, only the public API is used.
 */

/* Runs a snippet of Python in a namespace of its own, with `argument` defined. Gives the namespace. */
static PyObject *run_snippet(const char *source, PyObject *argument) {
    PyObject *namespace =
        Py_BuildValue("{sOsOss}", "argument", argument, "__builtins__", PyEval_GetBuiltins(), "__name__", "dragoman");
    PyObject *none = namespace ? PyRun_String(source, Py_file_input, namespace, namespace) : NULL;
    if (!none) Py_CLEAR(namespace);
    Py_XDECREF(none);
    return namespace;
}

static const char SAMPLES[] = "numbers = [5, 6]\n"
                              "table = {5: 6}\n"
                              "def function(): pass\n"
                              "from_class = type(__import__('_frozen_importlib').__spec__)\n"
                              "counter, cursor, items = iter(range(3, 30, 4)), iter(numbers), iter(table.items())\n"
                              "numbered, zipped, letters = enumerate(cursor, 7), zip(cursor, cursor), iter('a')\n"
                              "getter, bound = property(function, table), classmethod(function)\n"
                              "key = (-1, 'a', (2.5, None))\n"
                              "proxy = super(list, numbers)\n"
                              "generator = (n for n in numbers)\n";

/* Checks the layouts that we rely on against objects whose contents are known. */
static bool layouts_hold(PyThreadState *ts, PyObject *samples) {
#define SAMPLE(type, name) ((type *)PyDict_GetItemString(samples, #name))
    PyObject *function = SAMPLE(PyObject, function), *table = SAMPLE(PyObject, table),
             *cursor = SAMPLE(PyObject, cursor);
    int64_t first, second;
    return dg_range_step(SAMPLE(RangeIterator, counter), &first) &&
           dg_range_step(SAMPLE(RangeIterator, counter), &second) && first == 3 && second == 7 &&
           SAMPLE(SequenceIterator, cursor)->sequence == SAMPLE(PyObject, numbers) &&
           SAMPLE(DictIterator, items)->dict == table && SAMPLE(DictIterator, items)->left == 1 &&
           SAMPLE(EnumerateIterator, numbered)->index == 7 && SAMPLE(EnumerateIterator, numbered)->inner == cursor &&
           SAMPLE(ZipIterator, zipped)->count == 2 && SAMPLE(Descriptor, getter)->function == function &&
           SAMPLE(Descriptor, getter)->setter == table && SAMPLE(Descriptor, bound)->function == function &&
           ((PyFunctionObject *)function)->func_globals == samples &&
           SAMPLE(SuperProxy, proxy)->self_class == &PyList_Type &&
           SAMPLE(PyGenObject, generator)->gi_frame_state == FRAME_CREATED &&
           frame_of(SAMPLE(PyGenObject, generator))->f_globals == samples &&
           ts->interp == _PyRuntime.interpreters.main &&
           find_hash((Ref)SAMPLE(PyObject, key)) == PyObject_Hash(SAMPLE(PyObject, key)) &&
           PyLong_AsLong(small_int(42)) == 42 && find_in_dict(table, dg_tag_int(5)) == small_int(6);
}

/* A builtin, unless the program has replaced it already. */
static PyObject *builtin(PyThreadState *ts, const char *name) {
    PyObject *function = PyDict_GetItemString(ts->interp->builtins_copy, name);
    return Py_XNewRef(function);
}

static PyObject *method(PyTypeObject *type, const char *name) { return PyObject_GetAttrString((PyObject *)type, name); }

static void find_known_objects(PyThreadState *ts) {
#define INTERN(name) names.name = PyUnicode_InternFromString(#name);
    NAMES(INTERN)
#define BUILTIN(name) runtime.known.name = builtin(ts, #name);
    DG_KNOWN_BUILTINS(BUILTIN)
#define METHOD(prefix, type, name) runtime.known.prefix##_##name = method(&type, #name);
    DG_KNOWN_METHODS(METHOD)
    build_class = builtin(ts, "__build_class__");
    object_getattribute = _PyType_Lookup(&PyBaseObject_Type, names.__getattribute__);
    object_class = _PyType_Lookup(&PyBaseObject_Type, names.__class__);
    empty_tuple = PyTuple_New(0);
    for (int code = 0; code < 256; code++) characters[code] = PyUnicode_FromOrdinal(code);
}

static bool is_set(const char *variable, const char *value) {
    return getenv(variable) && !strcmp(getenv(variable), value);
}

static Runtime runtime = {
    .unwind = unwind,
    .enter = enter,
    .leave = leave,
    .start_generator = start_generator,
    .yield = yield,
    .decline = decline,
    .after_call = after_call,
    .destroy = destroy_at,
    .put = put,
    .put_attribute = put_attribute,
    .put_item = put_item,
    .append = append,
    .find_global = find_global,
    .find_attribute = find_attribute,
    .find_method = find_method,
    .find_getter = find_getter,
    .find_item = find_item,
    .find_in_dict = find_in_dict,
    .find_wide_int = find_wide_int,
    .find_length = find_length,
    .find_truth = find_truth,
    .find_order = find_order,
    .find_membership = find_membership,
    .find_instance = find_instance,
    .find_affix = find_affix,
    .find_math = find_math,
    .characters = characters,
};

static bool start_runtime(PyThreadState *ts) {
    PyObject *samples = run_snippet(SAMPLES, Py_None);
    bool is_sound =
        samples && layouts_hold(ts, samples) && (extra_index = PyUnstable_Eval_RequestCodeExtraIndex(NULL)) >= 0;
    if (is_sound) {
        stock_vectorcall = SAMPLE(PyFunctionObject, function)->vectorcall;
        ascii_iterator_type = Py_TYPE(SAMPLE(PyObject, letters));
        subtype_dealloc = SAMPLE(PyTypeObject, from_class)->tp_dealloc;
        find_known_objects(ts);
        fill_reserve();
        stock_next = PyGen_Type.tp_iternext;
        stock_send = PyGen_Type.tp_as_async->am_send;
        PyGen_Type.tp_iternext = native_next;
        PyGen_Type.tp_as_async->am_send = PyCoro_Type.tp_as_async->am_send = native_send;
        /* The 3.11 interpreter calls Python functions without looking at their vectorcall field. */
        keeps_hook = PY_MINOR_VERSION == 11 && !is_set("DRAGOMAN_HOOK", "0");
        if (is_set("DRAGOMAN_STATS", "1")) atexit(print_statistics);
    }
    if (samples) PyDict_Clear(samples);
    Py_XDECREF(samples);
    PyErr_Clear();
    return is_sound;
}

/* Gives the next unit after those of `code` and all the code inside it. */
static Unit *attach_units(PyObject *code, Unit *unit) {
    PyUnstable_Code_SetExtra(code, extra_index, unit++);
    PyObject *constants = ((PyCodeObject *)code)->co_consts;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(constants); i++)
        if (PyCode_Check(PyTuple_GET_ITEM(constants, i))) unit = attach_units(PyTuple_GET_ITEM(constants, i), unit);
    return unit;
}

static void warn_once(const char *cause) {
    PyObject *notes = PyInterpreterState_GetDict(PyInterpreterState_Get());
    if (!notes || PyDict_GetItemString(notes, "dragoman.warned")) return;
    PyDict_SetItemString(notes, "dragoman.warned", Py_True);
    PySys_WriteStderr("dragoman: compiled modules are running as bytecode, because %s\n", cause);
}

static PyObject *run_natively(Module *module, PyObject *globals, bool is_main) {
    PyThreadState *ts = PyThreadState_Get();
    if (ts->interp->eval_frame && ts->interp->eval_frame != evaluate_frame) {
        warn_once("another tool evaluates frames");
    } else if (!module->is_attached) {
        *module->runtime = runtime;
        attach_units(module->code, module->units);
        module->is_attached = true;
    }
    /* A script's body is the outermost frame, whatever launched it. */
    Frame *launcher = DG_CURRENT_FRAME(ts);
    int depth = 0;
    for (Frame *f = launcher; is_main && f; f = f->previous) depth += !_PyFrame_IsIncomplete(f);
    if (is_main) DG_CURRENT_FRAME(ts) = NULL;
    DG_DEPTH_LEFT(ts) += depth;
    arm_hook(ts);
    PyObject *result = PyEval_EvalCode(module->code, globals, globals);
    disarm_hook(ts);
    DG_DEPTH_LEFT(ts) -= depth;
    DG_CURRENT_FRAME(ts) = launcher;
    return result;
}

typedef PyObject *(*Runner)(Module *module, PyObject *globals, bool is_main);

/* The runner of the first copy of this runtime that was loaded, or NULL if native code is not safe here. */
static Runner find_runner(void) {
    if (Py_Version != PY_VERSION_HEX) return warn_once("they were built for Python " PY_VERSION), NULL;
    if (PyInterpreterState_Get() != PyInterpreterState_Main()) return warn_once("this is a subinterpreter"), NULL;
    static const char KEY[] = "dragoman.runtime." DG_RUNTIME_ID;
    PyObject *notes = PyInterpreterState_GetDict(PyInterpreterState_Get()), *capsule = PyDict_GetItemString(notes, KEY);
    if (capsule) return (Runner)PyCapsule_GetPointer(capsule, NULL);
    if (stock_next || !start_runtime(PyThreadState_Get()))
        return warn_once("this interpreter is not the one they were built for"), NULL;
    if (!(capsule = PyCapsule_New((void *)run_natively, NULL, NULL)) || PyDict_SetItemString(notes, KEY, capsule) < 0)
        PyErr_Clear();
    Py_XDECREF(capsule);
    return run_natively;
}

static PyObject *load_code(Module *module, PyObject *path) {
    PyObject *code = PyMarshal_ReadObjectFromString(module->marshalled, module->marshalled_size);
    PyObject *imp = code ? PyImport_ImportModule("_imp") : NULL;
    PyObject *none = imp ? PyObject_CallMethod(imp, "_fix_co_filename", "OO", code, path) : NULL;
    if (!none) Py_CLEAR(code);
    Py_XDECREF(none);
    Py_XDECREF(imp);
    return code;
}

static PyObject *run_module(Module *module, PyObject *globals, PyObject *path, bool is_main) {
    if (!PyDict_GetItemString(globals, "__builtins__") &&
        PyDict_SetItemString(globals, "__builtins__", PyEval_GetBuiltins()) < 0)
        return NULL;
    Runner run = find_runner();
    if (run) return module->code || (module->code = load_code(module, path)) ? run(module, globals, is_main) : NULL;
    PyObject *code = load_code(module, path), *result = code ? PyEval_EvalCode(code, globals, globals) : NULL;
    Py_XDECREF(code);
    return result;
}

static Module *module_of(PyObject *object) { return (Module *)PyModule_GetDef(object); }

/* `execute(globals, path, is_main)`, for the launcher of `dragoman run`. */
static PyObject *execute(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 3 || !PyDict_Check(arguments[0]))
        return PyErr_Format(PyExc_TypeError, "expected globals, a path and a flag");
    return run_module(module_of(self), arguments[0], arguments[1], arguments[2] == Py_True);
}

/* The source is taken to lie beside the extension, where tracebacks and `inspect` will look for it. */
static PyObject *source_path(PyObject *object, const char *file_name) {
    PyObject *own_path = PyModule_GetFilenameObject(object);
    if (!own_path) return PyErr_Clear(), PyUnicode_FromString(file_name);
    Py_ssize_t length = PyUnicode_GetLength(own_path), cut = PyUnicode_FindChar(own_path, '/', 0, length, -1);
#ifdef _WIN32
    cut = Py_MAX(cut, PyUnicode_FindChar(own_path, '\\', 0, length, -1));
#endif
    PyObject *folder = PyUnicode_Substring(own_path, 0, cut + 1),
             *path = folder ? PyUnicode_FromFormat("%U%s", folder, file_name) : NULL;
    Py_XDECREF(folder);
    Py_DECREF(own_path);
    return path;
}

static int execute_module(PyObject *object) {
    Module *module = module_of(object);
    if (module->prelude) {
        PyObject *namespace = run_snippet(module->prelude, object);
        if (!namespace) return -1;
        Py_DECREF(namespace);
    }
    PyObject *path = source_path(object, module->file_name);
    PyObject *result = path ? run_module(module, PyModule_GetDict(object), path, false) : NULL;
    Py_XDECREF(path);
    Py_XDECREF(result);
    /* `importlib.reload` runs an extension's body again only if the module has no state. */
    if (module->is_attached) {
        PyMem_Free(((PyModuleObject *)object)->md_state);
        ((PyModuleObject *)object)->md_state = NULL;
    }
    return result ? 0 : -1;
}

PyObject *dg_define_module(Module *module) {
    static PyMethodDef methods[] = {{"execute", (PyCFunction)(void (*)(void))execute, METH_FASTCALL, NULL}, {NULL}};
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, execute_module},
#if PY_MINOR_VERSION >= 12
                                       {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
                                       {0}};
    if (module->file_name) module->definition.m_slots = slots;
    else module->definition.m_methods = methods;
    return PyModuleDef_Init(&module->definition);
}
