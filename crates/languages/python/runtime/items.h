/* Subscripts and slices. */

DG_INLINE bool reads_as_dict(PyTypeObject *type) {
    return type->tp_as_mapping && type->tp_as_mapping->mp_subscript == PyDict_Type.tp_as_mapping->mp_subscript;
}

DG_INLINE bool writes_as_dict(PyTypeObject *type) {
    return type->tp_as_mapping && type->tp_as_mapping->mp_ass_subscript == PyDict_Type.tp_as_mapping->mp_ass_subscript;
}

DG_INLINE bool within(Ref key, Py_ssize_t length, int64_t *index) {
    if (!as_int(key, index)) return false;
    if (*index < 0) *index += length;
    return (uint64_t)*index < (uint64_t)length;
}

static PyObject *characters[256];

OUTLINED PyObject *search_items(PyObject *container, Ref key) {
    PyTypeObject *type = Py_TYPE(container);
    int64_t i;
    if (reads_as_dict(type)) {
        PyObject *value = find_in_dict(container, key);
        return value == DG_UNKNOWN ? NULL : value;
    }
    if (is_text((Ref)container)) {
        if (!within(key, PyUnicode_GET_LENGTH(container), &i)) return NULL;
        Py_UCS4 code = PyUnicode_READ_CHAR(container, i);
        return code < 256 ? characters[code] : NULL;
    }
    if (type == &PyList_Type) return within(key, Py_SIZE(container), &i) ? PyList_GET_ITEM(container, i) : NULL;
    if (type == &PyTuple_Type) return within(key, Py_SIZE(container), &i) ? PyTuple_GET_ITEM(container, i) : NULL;
    if (type != &PyBytes_Type && type != &PyByteArray_Type) return NULL;
    char *bytes = type == &PyBytes_Type ? PyBytes_AS_STRING(container) : PyByteArray_AS_STRING(container);
    return within(key, Py_SIZE(container), &i) ? small_int((uint8_t)bytes[i]) : NULL;
}

static PyObject *find_item(PyObject *container, Ref key) {
    if (PyDict_CheckExact(container)) {
        PyObject *value = find_in_dict(container, key);
        return value == DG_UNKNOWN ? NULL : value;
    }
    uint64_t index = dg_is_int(key) ? dg_untag_int(key) : -1;
    if (PyTuple_CheckExact(container) && index < (uint64_t)Py_SIZE(container))
        return PyTuple_GET_ITEM(container, index);
    if (PyUnicode_CheckExact(container) && PyUnicode_IS_COMPACT_ASCII(container) &&
        index < (uint64_t)PyUnicode_GET_LENGTH(container))
        return characters[((uint8_t *)((PyASCIIObject *)container + 1))[index]];
    return search_items(container, key);
}

DG_INLINE bool is_watched_dict(PyDictObject *dict) {
#if PY_MINOR_VERSION == 11
    return false;
#else
    /* The word after the size has a bit for each watcher. */
    return ((uint64_t *)&dict->ma_used)[1] & ((1 << DICT_MAX_WATCHERS) - 1);
#endif
}

/* Until 3.14, other extensions may cache what they read from a dict under its version tag. */
DG_INLINE void mark_changed(PyDictObject *dict) {
#if PY_MINOR_VERSION <= 13
    static uint64_t last_tag = (uint64_t)1 << 62;
    uint64_t *tag = (uint64_t *)&dict->ma_used + 1;
    *tag = (last_tag += 1 << 12) | (PY_MINOR_VERSION >= 12 ? *tag & 0xfff : 0);
#endif
}

static bool put_in_dict(PyDictObject *dict, Ref key, Ref v, Frame *f, uint32_t top) {
    Py_hash_t hash = find_hash(key);
    if (hash == -1 || is_watched_dict(dict)) return false;
    Py_ssize_t index = find_identical_text(dict->ma_keys, key);
    if (index == UNDECIDED && (index = find_entry(dict->ma_keys, key, hash)) == UNDECIDED) return false;
    PyObject **place = index == ABSENT ? NULL : value_place(dict, index);
    if (place && *place) {
        /* Until 3.14, a dict is tracked only once it holds a container. */
        if (PY_MINOR_VERSION < 14 && !dg_is_number(v) && PyType_IS_GC(Py_TYPE(dg_object(v))) &&
            !_PyObject_GC_IS_TRACKED((PyObject *)dict))
            return false;
        return put(place, v, f, top) && (mark_changed(dict), true);
    }
    PyObject *new_key = box(key, f, top), *value = key == v ? Py_NewRef(new_key) : box(v, f, top);
    bool is_stored = _PyDict_SetItem_KnownHash((PyObject *)dict, new_key, value, hash) == 0;
    if (!is_stored) PyErr_Clear();
    Py_DECREF(new_key);
    Py_DECREF(value);
    return is_stored;
}

static bool put_item(PyObject *container, Ref key, Ref v, Frame *f, uint32_t top) {
    int64_t i, byte;
    if (writes_as_dict(Py_TYPE(container))) return put_in_dict((PyDictObject *)container, key, v, f, top);
    if (PyList_CheckExact(container))
        return within(key, Py_SIZE(container), &i) && put(&PyList_GET_ITEM(container, i), v, f, top);
    if (!PyByteArray_CheckExact(container) || !within(key, Py_SIZE(container), &i) || !as_int(v, &byte) ||
        (uint64_t)byte > 255)
        return false;
    PyByteArray_AS_STRING(container)[i] = byte;
    return true;
}

/* The value is the deepest of the operands. */
static int store_in_dict(PyThreadState *ts, Frame *f, Site *site, PyObject *dict, Ref key, uint32_t operands) {
    Ref *end = locate(f, site);
    if (put_in_dict((PyDictObject *)dict, key, *(end - operands), f, site->top)) return drop(f, end, operands), 0;
    sync_frames(f);
    return finish_status(ts, f, site, operands, PyDict_SetItem(dict, dg_object(key), dg_object(*(end - operands))));
}

OPERATION(load_item) {
    Ref *end = locate(f, site);
    PyObject *container = boxed(f, end - 2), *value = find_item(container, end[-1]);
    if (value) return give(f, end, 2, dg_new_ref(value));
    if (Py_TYPE(container)->tp_flags & Py_TPFLAGS_HEAPTYPE) {
        PyObject *method = member_of(Py_TYPE(container), names.__getitem__)->descriptor;
        Unit *unit = unit_taking(method, 2);
        if (unit) return finish_special(ts, f, site, end, call_special(ts, f, unit, method, end[-2], end[-1]));
    }
    sync_frames(f);
    return finish_binary(ts, f, site, PyObject_GetItem(container, OPERAND(1)));
}

OPERATION(store_item) {
    Ref *end = locate(f, site);
    PyObject *container = boxed(f, end - 2);
    if (put_item(container, end[-1], end[-3], f, site->top)) return drop(f, end, 3), 0;
    sync_frames(f);
    return finish_status(ts, f, site, 3, PyObject_SetItem(container, OPERAND(1), OPERAND(3)));
}

OPERATION(delete_item) {
    Ref *end = escape(f, site);
    return finish_status(ts, f, site, 2, PyObject_DelItem(OPERAND(2), OPERAND(1)));
}

DG_INLINE bool slice_bound(Ref v, Py_ssize_t length, int64_t *bound) {
    if ((v | DG_LENT) == DG_NONE) return true;
    if (!as_int(v, bound)) return false;
    *bound = *bound < 0 ? Py_MAX(*bound + length, 0) : Py_MIN(*bound, length);
    return true;
}

OPERATION(load_slice) {
    Ref *end = locate_to_allocate(ts, f, site);
    PyObject *container = boxed(f, end - 3), *part;
    bool is_string = is_text((Ref)container);
    if (is_string || PyList_CheckExact(container) || PyTuple_CheckExact(container)) {
        int64_t length = is_string ? PyUnicode_GET_LENGTH(container) : Py_SIZE(container), start = 0, stop = length;
        if (slice_bound(end[-2], length, &start) && slice_bound(end[-1], length, &stop)) {
            if (is_string && stop - start == 1 && (part = find_item(container, dg_tag_int(start))))
                return give(f, end, 3, dg_new_ref(part));
            part = is_string                      ? PyUnicode_Substring(container, start, stop)
                   : PyList_CheckExact(container) ? PyList_GetSlice(container, start, stop)
                                                  : PyTuple_GetSlice(container, start, stop);
            return part ? give(f, end, 3, dg_steal(part)) : DG_FAILED;
        }
    }
    sync_frames(f);
    PyObject *slice = PySlice_New(OPERAND(2), OPERAND(1), NULL);
    /* From 3.12 on the slice takes the bounds over, so they die before the container. */
    if (PY_MINOR_VERSION >= 12) drop(f, end, 2);
    part = slice ? PyObject_GetItem(container, slice) : NULL;
    Py_XDECREF(slice);
    return finish(ts, f, site, 3, part);
}

OPERATION(store_slice) {
    Ref *end = escape(f, site);
    PyObject *slice = PySlice_New(OPERAND(2), OPERAND(1), NULL);
    drop(f, end, 2);
    int status = slice ? PyObject_SetItem(OPERAND(3), slice, OPERAND(4)) : -1;
    Py_XDECREF(slice);
    return finish_status(ts, f, site, 4, status);
}
