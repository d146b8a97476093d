/* Displays, comprehensions, unpacking and f-strings. */

DG_INLINE int fill_sequence(Frame *f, Ref *end, uint32_t count, PyObject *sequence, PyObject **items) {
    for (uint32_t i = 0; i < count; i++) items[i] = take(f, end - count + i);
    *(end - count) = dg_steal(sequence);
    return 0;
}

OPERATION(build_tuple) {
    Ref *end = locate_to_allocate(ts, f, site);
    PyObject *tuple = PyTuple_New(site->argument);
    return tuple ? fill_sequence(f, end, site->argument, tuple, ((PyTupleObject *)tuple)->ob_item) : DG_FAILED;
}

OPERATION(build_list) {
    Ref *end = locate_to_allocate(ts, f, site);
    PyObject *list = PyList_New(site->argument);
    return list ? fill_sequence(f, end, site->argument, list, ((PyListObject *)list)->ob_item) : DG_FAILED;
}

OPERATION(build_set) {
    Ref *end = escape(f, site);
    PyObject *set = PySet_New(NULL);
    for (int i = site->argument; set && i > 0; i--)
        if (PySet_Add(set, OPERAND(i)) < 0) Py_CLEAR(set);
    return finish(ts, f, site, site->argument, set);
}

OPERATION(build_dict) {
    Ref *end = site->argument ? escape(f, site) : locate_to_allocate(ts, f, site);
    PyObject *dict = PyDict_New();
    for (int i = 2 * site->argument; dict && i > 0; i -= 2)
        if (PyDict_SetItem(dict, OPERAND(i), OPERAND(i - 1)) < 0) Py_CLEAR(dict);
    return finish(ts, f, site, 2 * site->argument, dict);
}

OPERATION(build_keyed_dict) {
    Ref *end = escape(f, site);
    int count = site->argument;
    PyObject *dict = PyDict_New();
    for (int i = 0; dict && i < count; i++)
        if (PyDict_SetItem(dict, PyTuple_GET_ITEM(OPERAND(1), i), OPERAND(count + 1 - i)) < 0) Py_CLEAR(dict);
    return finish(ts, f, site, count + 1, dict);
}

OPERATION(build_slice) {
    Ref *end = escape(f, site);
    int count = site->argument;
    return finish(ts, f, site, count, PySlice_New(OPERAND(count), OPERAND(count - 1), count == 3 ? OPERAND(1) : NULL));
}

OPERATION(build_string) {
    Ref *end = locate(f, site);
    int count = site->argument;
    PyObject *parts[count + 1];
    for (int i = 0; i < count; i++) parts[i] = OPERAND(count - i);
    return finish(ts, f, site, count, _PyUnicode_JoinArray(&_Py_STR(empty), parts, count));
}

static bool append(PyObject *o, Ref v, Frame *f, uint32_t top) {
    PyListObject *list = (PyListObject *)o;
    PyObject *item = box(v, f, top);
    if (DG_LIKELY(Py_SIZE(list) < list->allocated)) {
        list->ob_item[Py_SIZE(list)] = item;
        Py_SET_SIZE(list, Py_SIZE(list) + 1);
        return true;
    }
    bool has_grown = PyList_Append(o, item) == 0;
    if (!has_grown) PyErr_Clear();
    Py_DECREF(item);
    return has_grown;
}

/* Takes the last item of a list that has one. */
static PyObject *pop_last(PyObject *list) {
    Py_ssize_t kept = Py_SIZE(list) - 1;
    PyObject *last = PyList_GET_ITEM(list, kept);
    /* The list shrinks its array once it is half empty. */
    if (kept >= ((PyListObject *)list)->allocated / 2) return Py_SET_SIZE(list, kept), last;
    Py_INCREF(last);
    if (PyList_SetSlice(list, kept, kept + 1, NULL) < 0) Py_CLEAR(last);
    return last;
}

/* The argument of these says how far below the operands the collection is. */
OPERATION(list_append) {
    Ref *end = locate(f, site);
    if (!append(OPERAND((int)site->argument + 1), end[-1], f, site->top)) return PyErr_NoMemory(), DG_FAILED;
    return drop(f, end, 1), 0;
}

static bool is_iterable(PyObject *o) { return Py_TYPE(o)->tp_iter || PySequence_Check(o); }

OPERATION(list_extend) {
    Ref *end = escape(f, site);
    if (!is_iterable(OPERAND(1))) return consult(ts, f, site, site->argument + 1, site->argument);
    PyObject *none = _PyList_Extend((PyListObject *)OPERAND((int)site->argument + 1), OPERAND(1));
    Py_XDECREF(none);
    return finish_status(ts, f, site, 1, none ? 0 : -1);
}

OPERATION(list_to_tuple) {
    Ref *end = locate_to_allocate(ts, f, site);
    return finish(ts, f, site, 1, PyList_AsTuple(OPERAND(1)));
}

/* Adds the top operand to a set. */
static int add_to_set(Frame *f, Ref *end, PyObject *set) {
    int is_there = find_in_set((PySetObject *)set, end[-1]);
    if (is_there < 0) sync_frames(f);
    return is_there > 0 ? 0 : PySet_Add(set, boxed(f, end - 1));
}

OPERATION(set_add) {
    Ref *end = locate(f, site);
    return finish_status(ts, f, site, 1, add_to_set(f, end, OPERAND((int)site->argument + 1)));
}

OPERATION(set_update) {
    Ref *end = escape(f, site);
    return finish_status(ts, f, site, 1, _PySet_Update(OPERAND((int)site->argument + 1), OPERAND(1)));
}

OPERATION(dict_add) {
    Ref *end = locate(f, site);
    PyObject *dict = OPERAND((int)site->argument + 2);
    if (put_in_dict((PyDictObject *)dict, end[-2], end[-1], f, site->top)) return drop(f, end, 2), 0;
    sync_frames(f);
    return finish_status(ts, f, site, 2, PyDict_SetItem(dict, OPERAND(2), OPERAND(1)));
}

static bool are_disjoint(PyObject *a, PyObject *b) {
    PyObject *key;
    for (Py_ssize_t position = 0; PyDict_Next(a, &position, &key, NULL);)
        if (find_in_dict(b, (Ref)key)) return false;
    return true;
}

/* `{**mapping}`; or, if the argument has a bit above the depth, `f(**mapping)`, which refuses a key twice. */
OPERATION(dict_update) {
    Ref *end = escape(f, site);
    int depth = site->argument & 0xff;
    bool is_for_call = site->argument >> 8;
    PyObject *dict = OPERAND(depth + 1);
    if (PyDict_CheckExact(OPERAND(1)) && (!is_for_call || are_disjoint(dict, OPERAND(1))))
        return finish_status(ts, f, site, 1, PyDict_Update(dict, OPERAND(1)));
    /* The error names the callee, which lies under the positional arguments. */
    if (is_for_call) depth += 3 - DG_PLAIN_CALLEE;
    return consult(ts, f, site, depth + 1, depth);
}

COLD void report_count(PyObject *source, int before, int after, int found) {
    bool has_length = PyList_CheckExact(source) || PyTuple_CheckExact(source) || PyDict_CheckExact(source);
    if (found < before + Py_MAX(after, 0))
        PyErr_Format(PyExc_ValueError, "not enough values to unpack (expected %s%d, got %d)",
                     after < 0 ? "" : "at least ", before + Py_MAX(after, 0), found);
    else if (PY_MINOR_VERSION >= 14 && has_length && PyObject_Length(source) > before)
        PyErr_Format(PyExc_ValueError, "too many values to unpack (expected %d, got %zd)", before,
                     PyObject_Length(source));
    else PyErr_Format(PyExc_ValueError, "too many values to unpack (expected %d)", before);
}

/* Gives the number of items that it wrote downward from `next`. They are all there unless an error is set. */
static int pull_items(PyObject *source, PyObject *iterator, int before, int after, Ref *next) {
    int count = 0;
    PyObject *item;
    while (count < before && (item = PyIter_Next(iterator))) next[-count++] = dg_steal(item);
    if (count < before || after < 0) {
        item = count < before ? NULL : PyIter_Next(iterator);
        Py_XDECREF(item);
        if (item || (count < before && !PyErr_Occurred())) report_count(source, before, after, count);
        return count;
    }
    PyObject *rest = PySequence_List(iterator);
    if (!rest) return count;
    next[-count++] = (Ref)rest;
    Py_ssize_t kept = Py_SIZE(rest) - after;
    if (kept < 0) return report_count(source, before, after, before + Py_SIZE(rest)), count;
    for (int i = 0; i < after; i++) next[-count++] = dg_steal(PyList_GET_ITEM(rest, kept + i));
    Py_SET_SIZE(rest, kept);
    return count;
}

/* `after` is -1 if no target has a star. The first item ends up on top. */
static int unpack_iterable(PyThreadState *ts, Frame *f, Site *site, int before, int after) {
    Ref *end = escape(f, site);
    int wanted = before + after + 1;
    if (!is_iterable(OPERAND(1))) return consult(ts, f, site, 1, wanted);
    PyObject *iterator = PyObject_GetIter(OPERAND(1));
    if (!iterator) return DG_FAILED;
    PyObject *source = take(f, end - 1);
    Ref *first = end - 2 + wanted;
    dg_set_top(f, site->top - 1);
    int count = pull_items(source, iterator, before, after, first);
    bool has_failed = PyErr_Occurred();
    if (has_failed)
        while (count--) release(NULL, first[-count]);
    Py_DECREF(iterator);
    Py_DECREF(source);
    return has_failed ? DG_FAILED : 0;
}

OPERATION(unpack) {
    Ref *end = locate(f, site), source = end[-1];
    uint32_t count = site->argument;
    if (dg_is_number(source)) return unpack_iterable(ts, f, site, count, -1);
    PyObject *o = dg_object(source);
    bool is_sequence = PyList_CheckExact(o) || (PyTuple_Check(o) && Py_TYPE(o)->tp_iter == PyTuple_Type.tp_iter);
    if (!is_sequence || Py_SIZE(o) != count) return unpack_iterable(ts, f, site, count, -1);
    PyObject **items = PySequence_Fast_ITEMS(o);
    for (uint32_t i = 0; i < count; i++) *(end - 1 + i) = dg_new_ref(items[count - 1 - i]);
    dg_set_top(f, site->top - 1 + count);
    release(f, source);
    return 0;
}

OPERATION(unpack_starred) { return unpack_iterable(ts, f, site, site->argument & 0xff, site->argument >> 8); }

static const unaryfunc conversions[] = {Py_NewRef, PyObject_Str, PyObject_Repr, PyObject_ASCII};

OPERATION(convert) {
    Ref *end = escape(f, site);
    return finish(ts, f, site, 1, conversions[site->argument](OPERAND(1)));
}

/* The argument is a conversion, with a bit above it that says there is a format. */
OPERATION(format) {
    if (site->argument == 0 && dg_has_type(dg_slots(f)[site->top - 1], &PyUnicode_Type)) return 0;
    Ref *end = escape(f, site);
    int count = site->argument & 4 ? 2 : 1;
    PyObject *value = conversions[site->argument & 3](OPERAND(count));
    if (!value) return finish(ts, f, site, count, NULL);
    replace_slot(f, end - count, dg_steal(value));
    return finish(ts, f, site, count, PyObject_Format(value, count == 2 ? OPERAND(1) : NULL));
}
