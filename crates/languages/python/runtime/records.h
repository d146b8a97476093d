/* Making instances of dataclasses and named tuples.
 *
 * Their constructors are generated while the program runs, so they cannot have been compiled. The plain ones only store
 * their arguments, which we can do for them.
 */

enum { MOST_FIELDS = 16 };

/* What an `__init__` does, if it only assigns each parameter in turn to the attribute of its name. */
typedef struct {
    PyCodeObject *code;
    enum { NOT_A_RECORD, ASSIGNS, ASSIGNS_THROUGH_OBJECT } kind;
} Initializer;

static bool are_field_names(PyCodeObject *code, PyObject **names, Py_ssize_t count) {
    if (count != code->co_argcount - 1) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (names[i] != PyTuple_GET_ITEM(code->co_localsplusnames, i + 1)) return false;
    return true;
}

/* The code that a function with these parameters has if each of its statements fills in `statement` for one field. */
static PyObject *model_initializer(PyCodeObject *code, const char *statement) {
    PyObject *source = PyUnicode_FromString("def outer(object):\n def inner(s"), *module = NULL, *model = NULL;
    for (int i = 1; i < code->co_argcount; i++) PyUnicode_AppendAndDel(&source, PyUnicode_FromFormat(", p%d", i));
    PyUnicode_AppendAndDel(&source, PyUnicode_FromString("):\n"));
    for (int i = 1; i < code->co_argcount; i++) PyUnicode_AppendAndDel(&source, PyUnicode_FromFormat(statement, i, i));
    if (source) module = Py_CompileString(PyUnicode_AsUTF8(source), "<model>", Py_file_input);
    for (int depth = 0; module && depth < 2; depth++) {
        PyObject *constants = ((PyCodeObject *)(model ? model : module))->co_consts;
        for (Py_ssize_t i = 0; i < Py_SIZE(constants); i++)
            if (PyCode_Check(PyTuple_GET_ITEM(constants, i))) model = PyTuple_GET_ITEM(constants, i);
    }
    model = model ? PyCode_GetCode((PyCodeObject *)model) : NULL;
    Py_XDECREF(module);
    Py_XDECREF(source);
    return model;
}

static bool has_instructions_of(PyCodeObject *code, const char *statement) {
    PyObject *model = model_initializer(code, statement), *own = model ? PyCode_GetCode(code) : NULL;
    bool is_same = own && PyObject_RichCompareBool(model, own, Py_EQ) > 0;
    Py_XDECREF(model);
    Py_XDECREF(own);
    PyErr_Clear();
    return is_same;
}

COLD void study_initializer(Initializer *initializer, PyCodeObject *code) {
    PyObject *read = code->co_names, *constants = code->co_consts;
    int kind = NOT_A_RECORD, count = code->co_argcount - 1;
    bool is_plain = !code->co_kwonlyargcount && !(code->co_flags & (CO_VARARGS | CO_VARKEYWORDS));
    if (is_plain && count > 0 && count <= MOST_FIELDS &&
        !PyUnicode_CompareWithASCIIString(code->co_filename, "<string>")) {
        /* None is the first constant until 3.14, and then the last. */
        bool starts_with_none = Py_SIZE(constants) && PyTuple_GET_ITEM(constants, 0) == Py_None;
        bool ends_with_none = Py_SIZE(constants) && PyTuple_GET_ITEM(constants, Py_SIZE(constants) - 1) == Py_None;
        if (are_field_names(code, &PyTuple_GET_ITEM(read, 0), Py_SIZE(read)) && starts_with_none) {
            kind = has_instructions_of(code, "  s.p%d = p%d\n") ? ASSIGNS : NOT_A_RECORD;
        } else if ((PY_MINOR_VERSION < 14 ? starts_with_none : ends_with_none) && Py_SIZE(read) == 1 &&
                   PyTuple_GET_ITEM(read, 0) == names.__setattr__ &&
                   are_field_names(code, &PyTuple_GET_ITEM(constants, starts_with_none), Py_SIZE(constants) - 1)) {
            kind = has_instructions_of(code, "  object.__setattr__(s, 'p%d', p%d)\n") ? ASSIGNS_THROUGH_OBJECT
                                                                                      : NOT_A_RECORD;
        }
    }
    PyCodeObject *old = initializer->code;
    *initializer = (Initializer){(PyCodeObject *)Py_NewRef(code), kind};
    Py_XDECREF(old);
}

/* Does the work of an `__init__` that was not compiled, if it is plain and every store is. */
static bool fill_record(PyThreadState *ts, Frame *f, PyObject *self, PyFunctionObject *function, Arguments given) {
    static Initializer initializers[64];
    PyCodeObject *code = (PyCodeObject *)function->func_code;
    Initializer *initializer = &initializers[((uintptr_t)code >> 4) % 61];
    if (DG_UNLIKELY(initializer->code != code)) {
        /* Studying takes as long as a hundred calls, so two classes that share an entry must not take turns. */
        static uint32_t misses;
        if (++misses % 512 == 0) sync_frames(f), study_initializer(initializer, code);
        return false;
    }
    if (initializer->kind == NOT_A_RECORD || is_watched(ts, code)) return false;
    bool is_direct = initializer->kind == ASSIGNS_THROUGH_OBJECT;
    if (is_direct && (PyCell_GET(PyTuple_GET_ITEM(function->func_closure, 0)) != (PyObject *)&PyBaseObject_Type ||
                      Py_TYPE(self)->tp_base != &PyBaseObject_Type))
        return false;
    int sources[MOST_FIELDS + 1];
    PyObject *defaults[MOST_FIELDS + 1];
    if (!match_parameters(function, code, given, sources, defaults)) return false;
    /* If a store declines, the function repeats those before it, which nobody can notice. */
    for (int i = 1; i < code->co_argcount; i++) {
        Member *member = member_of(Py_TYPE(self), PyTuple_GET_ITEM(code->co_localsplusnames, i));
        Ref value = sources[i] < 0 ? DG_LEND(defaults[i]) : given.values[sources[i]];
        if (!(is_direct || member->writes_plainly) || !put_member(self, member, value, f, dg_top(f))) return false;
    }
    return true;
}

/* Whether a class makes its instances with the `__new__` that `namedtuple` wrote for this many fields. */
static bool is_named_tuple(PyThreadState *ts, PyTypeObject *class, uint32_t count) {
    if (!(class->tp_flags & Py_TPFLAGS_TUPLE_SUBCLASS) || class->tp_init != PyBaseObject_Type.tp_init ||
        !PyType_CheckExact(class))
        return false;
    Member *member = member_of(class, names.__new__);
    PyObject *function = member->kind == MEMBER_STATIC_METHOD ? ((Descriptor *)member->descriptor)->function : NULL;
    if (!function || !PyFunction_Check(function)) return false;
    PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    if (code->co_argcount != (int)count + 1 || is_watched(ts, code)) return false;
    static PyObject *known[16];
    PyObject **entry = &known[((uintptr_t)code >> 4) % 13];
    if (*entry == (PyObject *)code) return true;
    PyObject *module = find_in_dict(PyFunction_GET_GLOBALS(function), (Ref)names.__name__);
    if (!module || module == DG_UNKNOWN || find_affix(module, (Ref)names.namedtuple_, -1) != 1 ||
        Py_SIZE(code->co_names) != 1 || PyTuple_GET_ITEM(code->co_names, 0) != names._tuple_new)
        return false;
    /* The code that this replaces is kept, because dropping it could run a callback. */
    *entry = *entry ? *entry : Py_NewRef(code);
    return true;
}
