/* The tests of `match`. Each pushes None, or a tuple of the parts that its sub-patterns go on to match. */

OPERATION(get_length) {
    Ref *end = locate(f, site);
    PyObject *subject = boxed(f, end - 1);
    int64_t length = find_length(subject);
    if (length < 0) {
        sync_frames(f);
        if ((length = PyObject_Length(subject)) < 0) return DG_FAILED;
    }
    *end = int_ref(length);
    return 0;
}

/* The argument is 1 for a mapping and 0 for a sequence. */
OPERATION(match_type_flag) {
    Ref *end = locate(f, site);
    *end = dg_bool(!dg_is_number(end[-1]) &&
                   Py_TYPE(OPERAND(1))->tp_flags & (site->argument ? Py_TPFLAGS_MAPPING : Py_TPFLAGS_SEQUENCE));
    return 0;
}

static bool are_distinct(PyObject **items, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        for (Py_ssize_t j = 0; j < i; j++)
            if (matches(items[i], (Ref)items[j], 0)) return false;
    return true;
}

static PyObject *values_of_keys(PyObject *mapping, PyObject *keys) {
    PyObject *missing = PyObject_CallNoArgs((PyObject *)&PyBaseObject_Type),
             *values = missing ? PyTuple_New(Py_SIZE(keys)) : NULL;
    for (Py_ssize_t i = 0; values && values != Py_None && i < Py_SIZE(keys); i++) {
        PyObject *value = PyObject_CallMethodObjArgs(mapping, names.get, PyTuple_GET_ITEM(keys, i), missing, NULL);
        PyTuple_SET_ITEM(values, i, value);
        if (!value || value == missing) Py_SETREF(values, value ? Py_NewRef(Py_None) : NULL);
    }
    Py_XDECREF(missing);
    return values;
}

OPERATION(match_keys) {
    Ref *end = escape(f, site);
    PyObject *keys = OPERAND(1);
    if (!are_distinct(&PyTuple_GET_ITEM(keys, 0), Py_SIZE(keys))) return consult(ts, f, site, 2, 3);
    return finish(ts, f, site, 0, values_of_keys(OPERAND(2), keys));
}

/* Lists the attributes that a class pattern reads, with NULL for the subject itself. Fails for a faulty pattern. */
static bool list_attributes(PyObject *class, int positional, PyObject *keywords, PyObject **attributes) {
    bool is_self = false;
    if (positional > 0) {
        Member *member = member_of_class(class, names.__match_args__);
        if (!member || member_of(Py_TYPE(class), names.__match_args__)->descriptor) return false;
        PyObject *listed = member_of((PyTypeObject *)class, names.__match_args__)->descriptor;
        is_self = !listed && positional == 1 && ((PyTypeObject *)class)->tp_flags & _Py_TPFLAGS_MATCH_SELF;
        if (!is_self && (!listed || !PyTuple_CheckExact(listed) || Py_SIZE(listed) < positional)) return false;
        for (int i = 0; i < positional; i++) {
            attributes[i] = is_self ? NULL : PyTuple_GET_ITEM(listed, i);
            if (attributes[i] && !PyUnicode_CheckExact(attributes[i])) return false;
        }
    }
    for (int i = 0; i < Py_SIZE(keywords); i++) attributes[positional + i] = PyTuple_GET_ITEM(keywords, i);
    return are_distinct(attributes + is_self, positional + Py_SIZE(keywords) - is_self);
}

static PyObject *values_of_attributes(PyObject *subject, PyObject **attributes, int count) {
    PyObject *values = PyTuple_New(count), *value;
    for (int i = 0; values && i < count; i++) {
        int found =
            attributes[i] ? PyObject_GetOptionalAttr(subject, attributes[i], &value) : (value = Py_NewRef(subject), 1);
        if (found <= 0) return Py_DECREF(values), found < 0 ? NULL : Py_NewRef(Py_None);
        PyTuple_SET_ITEM(values, i, value);
    }
    return values;
}

/* The operands are the subject, the class and the keywords. The argument counts the positional sub-patterns. */
OPERATION(match_class) {
    Ref *end = escape(f, site);
    PyObject *subject = OPERAND(3), *class = OPERAND(2);
    int count = site->argument + Py_SIZE(OPERAND(1));
    PyObject *attributes[count + 1];
    if (find_instance((Ref)subject, class) == 0 && PyType_Check(class)) return give(f, end, 3, DG_NONE);
    if (!PyType_Check(class) || !list_attributes(class, site->argument, OPERAND(1), attributes))
        return consult(ts, f, site, 3, 1);
    for (int i = 0; i < count; i++) Py_XINCREF(attributes[i]);
    int is_instance = PyObject_IsInstance(subject, class);
    PyObject *values = is_instance > 0 ? values_of_attributes(subject, attributes, count)
                       : is_instance   ? NULL
                                       : Py_NewRef(Py_None);
    for (int i = 0; i < count; i++) Py_XDECREF(attributes[i]);
    return finish(ts, f, site, 3, values);
}
