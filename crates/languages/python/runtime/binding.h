/* Matching arguments to parameters. A call that does not match is left to CPython, which words the error. */

enum { MOST_PARAMETERS = 64 };

static PyObject *find_text_key(PyDictObject *dict, PyObject *key);

DG_INLINE bool same_text(PyObject *a, PyObject *b) {
    Py_ssize_t length = PyUnicode_GET_LENGTH(a);
    return length == PyUnicode_GET_LENGTH(b) && PyUnicode_KIND(a) == PyUnicode_KIND(b) &&
           *(char *)PyUnicode_DATA(a) == *(char *)PyUnicode_DATA(b) &&
           memcmp(PyUnicode_DATA(a), PyUnicode_DATA(b), length * PyUnicode_KIND(a)) == 0;
}

/* The parameter that a keyword names, or -1. */
DG_INLINE int parameter_called(PyCodeObject *code, PyObject *keyword) {
    PyObject **parameters = &PyTuple_GET_ITEM(code->co_localsplusnames, 0);
    int count = code->co_argcount + code->co_kwonlyargcount;
    for (int i = code->co_posonlyargcount; i < count; i++)
        if (parameters[i] == keyword) return i;
    if (PyUnicode_CHECK_INTERNED(keyword)) return -1;
    for (int i = code->co_posonlyargcount; i < count; i++)
        if (same_text(parameters[i], keyword)) return i;
    return -1;
}

/* The arguments of a call: `count` positional ones, then one for each of `keywords`. */
typedef struct {
    Ref *values;
    uint32_t count;
    PyObject *keywords;
} Arguments;

DG_INLINE uint32_t keyword_count(Arguments given) { return given.keywords ? PyTuple_GET_SIZE(given.keywords) : 0; }

/* Finds for each named parameter the index of its argument or its default value. Changes nothing. */
DG_INLINE bool match_parameters(PyFunctionObject *function, PyCodeObject *code, Arguments given, int *sources,
                                PyObject **defaults) {
    int positional = code->co_argcount, named = positional + code->co_kwonlyargcount;
    if ((int)given.count > positional && !(code->co_flags & CO_VARARGS)) return false;
    for (int i = 0; i < named; i++) sources[i] = i < positional && i < (int)given.count ? i : -1;
    for (uint32_t k = 0; k < keyword_count(given); k++) {
        PyObject *keyword = PyTuple_GET_ITEM(given.keywords, k);
        if (!PyUnicode_CheckExact(keyword)) return false;
        int i = parameter_called(code, keyword);
        if (i < 0 ? !(code->co_flags & CO_VARKEYWORDS) : sources[i] >= 0) return false;
        if (i >= 0) sources[i] = given.count + k;
    }
    int first_default = positional - (function->func_defaults ? PyTuple_GET_SIZE(function->func_defaults) : 0);
    for (int i = 0; i < named; i++) {
        if (sources[i] >= 0) continue;
        if (i < positional)
            defaults[i] = i < first_default ? NULL : PyTuple_GET_ITEM(function->func_defaults, i - first_default);
        else if (function->func_kwdefaults)
            defaults[i] =
                find_text_key((PyDictObject *)function->func_kwdefaults, PyTuple_GET_ITEM(code->co_localsplusnames, i));
        else return false;
        if (!defaults[i] || defaults[i] == DG_UNKNOWN) return false;
    }
    return true;
}

/* Fills `*rest` and `**options` with new references. `f` is the frame that holds the arguments, or NULL. */
static bool gather_extras(PyCodeObject *code, Arguments given, Frame *f, Ref *bound) {
    PyObject *rest = NULL, *options = NULL;
    if (code->co_flags & CO_VARARGS) {
        int count = Py_MAX(0, (int)given.count - code->co_argcount);
        if (!(rest = PyTuple_New(count))) goto failed;
        for (int i = 0; i < count; i++)
            PyTuple_SET_ITEM(rest, i, Py_NewRef(boxed(f, &given.values[code->co_argcount + i])));
        *bound++ = dg_steal(rest);
    }
    if (code->co_flags & CO_VARKEYWORDS) {
        if (!(options = PyDict_New())) goto failed;
        for (uint32_t k = 0; k < keyword_count(given); k++) {
            PyObject *keyword = PyTuple_GET_ITEM(given.keywords, k);
            if (parameter_called(code, keyword) < 0 &&
                PyDict_SetItem(options, keyword, boxed(f, &given.values[given.count + k])) < 0)
                goto failed;
        }
        *bound = dg_steal(options);
    }
    return true;
failed:
    Py_XDECREF(rest);
    Py_XDECREF(options);
    PyErr_Clear();
    return false;
}

/* Binds a call that only leaves out some of the last positional parameters. */
DG_INLINE bool add_defaults(PyObject *function, Unit *unit, Arguments given, Ref *bound) {
    PyObject *defaults = PyFunction_GET_DEFAULTS(function);
    if (!unit->is_plain || given.keywords || !defaults || unit->parameters > MOST_PARAMETERS) return false;
    Py_ssize_t first_default = unit->parameters - Py_SIZE(defaults);
    if (given.count > unit->parameters || given.count < first_default) return false;
    for (uint32_t i = 0; i < unit->parameters; i++)
        bound[i] = i < given.count ? given.values[i] : dg_new_ref(PyTuple_GET_ITEM(defaults, i - first_default));
    return true;
}

/* Moves the arguments into `bound`, one for each parameter. Moves none if they do not match. */
static bool bind_arguments(PyObject *function, Unit *unit, Arguments given, Frame *f, Ref *bound) {
    PyCodeObject *code = unit->code;
    int named = code->co_argcount + code->co_kwonlyargcount, sources[MOST_PARAMETERS];
    PyObject *defaults[MOST_PARAMETERS];
    if (unit->parameters > MOST_PARAMETERS) return false;
    if (!match_parameters((PyFunctionObject *)function, code, given, sources, defaults)) return false;
    /* The defaults are taken first, because allocating may run a finalizer that replaces them. */
    for (int i = 0; i < named; i++)
        if (sources[i] < 0) bound[i] = dg_new_ref(defaults[i]);
    bool has_extras = (int)unit->parameters > named;
    if (has_extras && !gather_extras(code, given, f, bound + named)) {
        for (int i = 0; i < named; i++)
            if (sources[i] < 0) release(f, bound[i]);
        return false;
    }
    for (int i = 0; i < named; i++)
        if (sources[i] >= 0) bound[i] = given.values[sources[i]], given.values[sources[i]] = DG_NULL;
    /* What is left is in the extras too, so it does not die. */
    if (has_extras)
        for (uint32_t i = 0; i < given.count + keyword_count(given); i++) replace_slot(f, &given.values[i], DG_NULL);
    return true;
}
