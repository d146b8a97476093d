/* Locals, cells, globals, the names of class bodies, and imports. */

COLD int name_error(Frame *f, Site *site, PyObject *type, const char *format, PyObject *name) {
    escape(f, site);
    PyErr_Format(type, format, name);
    if (type != PyExc_NameError) return DG_FAILED;
    /* The traceback's suggestions start from this attribute. */
    PyObject *error = take_exception();
    if (PyObject_SetAttr(error, names.name, name) < 0) PyErr_Clear();
    restore_exception(error);
    return DG_FAILED;
}

COLD int undefined_name(Frame *f, Site *site) {
    return name_error(f, site, PyExc_NameError, "name '%.200U' is not defined", site->name);
}

OPERATION(unbound_local) {
    PyCodeObject *code = code_of(f);
    PyObject *name = PyTuple_GET_ITEM(code->co_localsplusnames, site->argument);
    if ((int)site->argument < code->co_nlocalsplus - code->co_nfreevars)
        return name_error(f, site, PyExc_UnboundLocalError,
                          "cannot access local variable '%U' where it is not associated with a value", name);
    return name_error(f, site, PyExc_NameError,
                      "cannot access free variable '%U' where it is not associated with a value in enclosing scope",
                      name);
}

#define LOCAL dg_slots(f)[site->argument]
#define CELL_CONTENTS ((PyCellObject *)dg_object(LOCAL))->ob_ref

OPERATION(store_local) {
    Ref old = LOCAL;
    LOCAL = dg_own(dg_slots(f)[site->top - 1]);
    if (!dg_try_release(old)) destroy_at(f, site, site->top - 1, (PyObject *)old);
    return 0;
}

OPERATION(delete_local) {
    if (LOCAL == DG_NULL) return op_unbound_local(ts, f, site);
    locate(f, site);
    replace_slot(f, &LOCAL, DG_NULL);
    return 0;
}

OPERATION(make_cell) {
    locate_to_allocate(ts, f, site);
    PyObject *cell = PyCell_New(boxed(f, &LOCAL));
    if (!cell) return DG_FAILED;
    replace_slot(f, &LOCAL, (Ref)cell);
    return 0;
}

OPERATION(copy_free_variables) {
    PyObject *closure = ((PyFunctionObject *)dg_object(DG_FUNCTION_REF(f)))->func_closure;
    Ref *first = dg_slots(f) + site->top - site->argument;
    for (uint32_t i = 0; i < site->argument; i++) first[i] = dg_new_ref(PyTuple_GET_ITEM(closure, i));
    return 0;
}

OPERATION(load_cell) {
    if (!CELL_CONTENTS) return op_unbound_local(ts, f, site);
    dg_slots(f)[site->top] = dg_new_ref(CELL_CONTENTS);
    return 0;
}

OPERATION(store_cell) {
    PyObject *value = take(f, locate(f, site) - 1), *old = CELL_CONTENTS;
    CELL_CONTENTS = value;
    if (old) release(f, (Ref)old);
    return 0;
}

OPERATION(delete_cell) {
    PyObject *old = CELL_CONTENTS;
    if (!old) return op_unbound_local(ts, f, site);
    locate(f, site);
    CELL_CONTENTS = NULL;
    release(f, (Ref)old);
    return 0;
}

/* Gives 1 with a new reference, 0 for a name that is absent, or -1. */
static int look_up(PyObject *namespace, PyObject *name, PyObject **value) {
    bool is_dict = PyDict_CheckExact(namespace);
    *value = is_dict ? Py_XNewRef(PyDict_GetItemWithError(namespace, name)) : PyObject_GetItem(namespace, name);
    if (*value) return 1;
    if (!is_dict && PyErr_ExceptionMatches(PyExc_KeyError)) PyErr_Clear();
    return PyErr_Occurred() ? -1 : 0;
}

/* From 3.12 on, the instructions that read a class's namespace take it from the stack. */
enum { NAMESPACE_OPERANDS = PY_MINOR_VERSION >= 12 };

OPERATION(load_class_cell) {
    Ref *end = escape(f, site);
    PyObject *name = PyTuple_GET_ITEM(code_of(f)->co_localsplusnames, site->argument), *value;
    if (look_up(NAMESPACE_OPERANDS ? OPERAND(1) : f->f_locals, name, &value) == 0 &&
        !(value = Py_XNewRef(CELL_CONTENTS)))
        return op_unbound_local(ts, f, site);
    return finish(ts, f, site, NAMESPACE_OPERANDS, value);
}

/* A site's argument says whether the compiler expected a builtin, and so which of the two it may cache. */
static PyObject *find_global(Site *site, PyObject *globals, PyObject *builtins) {
    if (!PyDict_CheckExact(globals) || !PyDict_CheckExact(builtins)) return NULL;
    uint32_t offset;
    PyObject *value = find_variable(globals, site->name, &offset);
    bool is_builtin = !value;
    if (is_builtin) value = find_variable(builtins, site->name, &offset);
    if (!value || value == DG_UNKNOWN) return NULL;
    if (is_builtin != site->argument) return value;
    if (is_builtin) {
        bool has_version = PY_MINOR_VERSION == 11 ? ((PyDictObject *)builtins)->ma_values == NULL
                                                  : keys_version(builtins) != NO_VERSION;
        /* Only the interpreter's own builtins are sure to outlive the cache. */
        if (!has_version || builtins != _PyRuntime.interpreters.main->builtins) return value;
        site->object = builtins;
        site->builtins_version = dg_builtins_version(builtins);
    }
    site->version = keys_version(globals);
    site->index = offset;
    return value;
}

static int load_outer_name(PyThreadState *ts, Frame *f, Site *site, uint32_t operands, int found, PyObject *value) {
    if (!found) found = look_up(f->f_builtins, site->name, &value);
    return found ? finish(ts, f, site, operands, value) : undefined_name(f, site);
}

OPERATION(load_global) {
    PyObject *value;
    if (((PyDictObject *)f->f_globals)->ma_keys->dk_version == site->version && !site->argument)
        value = *(PyObject **)((char *)((PyDictObject *)f->f_globals)->ma_keys + site->index);
    else value = find_global(site, f->f_globals, f->f_builtins);
    if (DG_LIKELY(value)) return dg_slots(f)[site->top] = dg_new_ref(value), 0;
    escape(f, site);
    int found = look_up(f->f_globals, site->name, &value);
    return load_outer_name(ts, f, site, 0, found, value);
}

static int store_in_dict(PyThreadState *ts, Frame *f, Site *site, PyObject *dict, Ref key, uint32_t operands);

OPERATION(store_global) { return store_in_dict(ts, f, site, f->f_globals, (Ref)site->name, 1); }

OPERATION(delete_global) {
    escape(f, site);
    if (PyDict_DelItem(f->f_globals, site->name) == 0) return 0;
    return PyErr_ExceptionMatches(PyExc_KeyError) ? (PyErr_Clear(), undefined_name(f, site)) : DG_FAILED;
}

/* Only a class body or a module that somebody calls as a function has no namespace. */
COLD int no_namespace(void) {
    PyErr_SetString(PyExc_SystemError, "no locals found");
    return DG_FAILED;
}

OPERATION(load_name) {
    if (f->f_locals == f->f_globals && PyDict_CheckExact(f->f_globals)) return op_load_global(ts, f, site);
    escape(f, site);
    if (!f->f_locals) return no_namespace();
    PyObject *value;
    int found = look_up(f->f_locals, site->name, &value);
    if (!found) found = (value = Py_XNewRef(PyDict_GetItemWithError(f->f_globals, site->name))) || PyErr_Occurred();
    return load_outer_name(ts, f, site, 0, found, value);
}

OPERATION(load_class_global) {
    Ref *end = escape(f, site);
    PyObject *value;
    int found = look_up(OPERAND(1), site->name, &value);
    if (!found) found = look_up(f->f_globals, site->name, &value);
    return load_outer_name(ts, f, site, 1, found, value);
}

OPERATION(store_name) {
    if (f->f_locals && PyDict_CheckExact(f->f_locals))
        return store_in_dict(ts, f, site, f->f_locals, (Ref)site->name, 1);
    Ref *end = escape(f, site);
    if (!f->f_locals) return no_namespace();
    return finish_status(ts, f, site, 1, PyObject_SetItem(f->f_locals, site->name, OPERAND(1)));
}

OPERATION(delete_name) {
    escape(f, site);
    if (!f->f_locals) return no_namespace();
    return PyObject_DelItem(f->f_locals, site->name) == 0 ? 0 : (PyErr_Clear(), undefined_name(f, site));
}

OPERATION(load_locals) {
    Ref *end = escape(f, site);
    if (!f->f_locals) return no_namespace();
    *end = dg_new_ref(f->f_locals);
    return 0;
}

OPERATION(load_build_class) {
    escape(f, site);
    PyObject *value;
    return look_up(f->f_builtins, names.__build_class__, &value) ? finish(ts, f, site, 0, value)
                                                                 : consult(ts, f, site, 0, 1);
}

OPERATION(load_common) {
#if PY_MINOR_VERSION >= 14
    PyObject *constant = ts->interp->common_consts[site->argument];
#else
    PyObject *constant = PyExc_AssertionError;
#endif
    dg_slots(f)[site->top] = dg_new_ref(constant);
    return 0;
}

OPERATION(import_name) {
    Ref *end = escape(f, site);
    PyObject *import, *locals = f->f_locals ? f->f_locals : Py_None, *module = NULL;
    int found = look_up(f->f_builtins, names.__import__, &import);
    if (found == 0) return consult(ts, f, site, 2, 1);
    if (found > 0)
        module = PyObject_CallFunctionObjArgs(import, site->name, f->f_globals, locals, OPERAND(1), OPERAND(2), NULL);
    Py_XDECREF(import);
    return finish(ts, f, site, 2, module);
}

static PyObject *find_attribute(Site *site, PyObject *o);

OPERATION(import_from) {
    Ref *end = locate(f, site);
    PyObject *value = find_attribute(site, boxed(f, end - 1));
    if (!value) return consult(ts, f, site, 1, 2);
    *end = dg_new_ref(value);
    return 0;
}
