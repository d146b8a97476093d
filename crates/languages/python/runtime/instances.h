/* Freeing plain instances, without the general machinery and without a sync. */

static destructor subtype_dealloc;

/* The attributes of an instance that is nothing else and whose death nobody would hear of, or NULL. */
DG_INLINE PyObject **plain_attributes(PyObject *o, Py_ssize_t *count) {
    PyTypeObject *type = Py_TYPE(o);
    if (type->tp_dealloc != subtype_dealloc || type->tp_new != PyBaseObject_Type.tp_new || type->tp_finalize ||
        type->tp_del)
        return NULL;
    Py_ssize_t words = (type->tp_basicsize - sizeof(PyObject)) / sizeof(PyObject *);
    enum Storage storage = storage_of(type);
    /* A class's size counts its own slots, so these are all the words there are. */
    if (storage == NO_ATTRIBUTES && !type->tp_weaklistoffset && words > 0 && Py_SIZE(type) == words)
        return *count = words, (PyObject **)(o + 1);
    enum { WEAK_LIST_WORDS = PY_MINOR_VERSION == 11 };
    if (storage != SHARED_KEYS || words != WEAK_LIST_WORDS || !type->tp_weaklistoffset ||
        *(PyObject **)((char *)o + type->tp_weaklistoffset) || (PY_MINOR_VERSION >= 13 && ((PyObject **)o)[-3]))
        return NULL;
    PyDictValues *values = dg_instance_values(o);
    return *count = shared_keys(type)->dk_nentries, values ? values->values : NULL;
}

/* Frees a plain instance whose attributes all drop quietly. */
static bool free_instance(PyObject *o) {
    Py_ssize_t count;
    PyObject **attributes = plain_attributes(o, &count);
    PyTypeObject *type = Py_TYPE(o);
    if (!attributes || Py_REFCNT(type) == 1) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!drops_quietly(attributes[i], count)) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (attributes[i] && !dg_try_decref(attributes[i])) free_atom(attributes[i]);
    /* Until 3.13 the shared values are a block of their own, whose last byte before them says where it starts. */
    if (PY_MINOR_VERSION <= 12 && type->tp_flags & Py_TPFLAGS_MANAGED_DICT)
        PyMem_Free((char *)attributes - ((uint8_t *)attributes)[-1]);
    if (_PyObject_GC_IS_TRACKED(o)) _PyObject_GC_UNTRACK(o);
    PyObject_GC_Del(o);
    Py_DECREF(type);
    return true;
}
