/* `for` loops. */

OPERATION(get_iterator) {
    Ref *end = locate_to_allocate(ts, f, site);
    PyObject *o = boxed(f, end - 1);
    PyTypeObject *type = Py_TYPE(o);
    if (type == &PyGen_Type || type == &PyRangeIter_Type) return 0;
    bool is_quiet = type == &PyList_Type || type == &PyRange_Type || type == &PyTuple_Type || type == &PyDict_Type ||
                    type == &PyUnicode_Type || type == &PyDictItems_Type || type == &PyDictValues_Type ||
                    type == &PyEnum_Type || type == &PyZip_Type || type == &PySet_Type;
    if (!is_quiet) sync_frames(f);
    return finish(ts, f, site, 1, is_quiet ? type->tp_iter(o) : PyObject_GetIter(o));
}

/* The iterator of `range(...)`, for a call whose result goes straight to GET_ITER. Gives 0 for other calls. */
static Ref iterate_over_range(Site *site, Arguments given) {
    const uint8_t *following = (uint8_t *)(site->ip - site->info->offset + site->info->next);
    if (*following != GET_ITER || given.keywords || given.count == 0 || given.count > 3) return 0;
    int64_t bounds[] = {0, 0, 1}, *next = bounds + (given.count == 1);
    for (uint32_t i = 0; i < given.count; i++, next++)
        if (!as_int(given.values[i], next) || Py_ABS(*next) >= 1 << 30) return 0;
    int64_t step = bounds[2], span = step > 0 ? bounds[1] - bounds[0] : bounds[0] - bounds[1];
    RangeIterator *range = step ? PyObject_Malloc(sizeof *range) : NULL;
    if (!range) return 0;
    *range = (RangeIterator){.start = bounds[0], .step = step, .length = Py_MAX(span, 0)};
    if (span > 0 && step != 1) range->length = (span - 1) / Py_ABS(step) + 1;
    return (Ref)PyObject_Init((PyObject *)range, &PyRangeIter_Type);
}

/* The next item of the simplest iterators, or 0 if it takes more than that. */
DG_INLINE Ref find_next(PyObject *iterator) {
    PyTypeObject *type = Py_TYPE(iterator);
    SequenceIterator *cursor = (SequenceIterator *)iterator;
    int64_t value;
    if (type == &PyListIter_Type || type == &PyTupleIter_Type) {
        PyObject *sequence = cursor->sequence;
        if (!sequence || (size_t)cursor->index >= (size_t)Py_SIZE(sequence)) return 0;
        return dg_new_ref(type == &PyListIter_Type ? PyList_GET_ITEM(sequence, cursor->index++)
                                                   : PyTuple_GET_ITEM(sequence, cursor->index++));
    }
    return type == &PyRangeIter_Type && dg_range_step((RangeIterator *)iterator, &value) ? dg_tag_int(value) : 0;
}

static PyTypeObject *ascii_iterator_type;

typedef struct {
    PyObject_HEAD PyObject *dict;
    Py_ssize_t used, position;
    PyObject *pair;
    Py_ssize_t left;
} DictIterator;

typedef struct {
    PyObject_HEAD Py_ssize_t index;
    PyObject *inner, *pair, *wide_index;
} EnumerateIterator;

typedef struct {
    PyObject_HEAD Py_ssize_t count;
    PyObject *inners, *pair;
} ZipIterator;

DG_INLINE bool is_dict_iterator(PyTypeObject *type) {
    return type == &PyDictIterKey_Type || type == &PyDictIterValue_Type || type == &PyDictIterItem_Type;
}

/* These iterators fill their last pair again if they can, and so drop its items. */
DG_INLINE bool refills_quietly(PyObject *tuple) {
    if (Py_REFCNT(tuple) != 1) return PY_MINOR_VERSION >= 12;
    PyObject *first = PyTuple_GET_ITEM(tuple, 0), *second = PyTuple_GET_ITEM(tuple, 1);
    return drops_quietly(first, 1 + (first == second)) && drops_quietly(second, 1);
}

/* Whether the next step of an iterator can run no Python code, even if it is the last and lets go of the source. */
DG_INLINE bool steps_simply(PyObject *iterator) {
    PyTypeObject *type = Py_TYPE(iterator);
    if (type == &PyListIter_Type || type == &PyTupleIter_Type) {
        SequenceIterator *cursor = (SequenceIterator *)iterator;
        return !cursor->sequence || Py_REFCNT(cursor->sequence) > 2 ||
               (size_t)cursor->index < (size_t)Py_SIZE(cursor->sequence);
    }
    if (is_dict_iterator(type)) {
        DictIterator *cursor = (DictIterator *)iterator;
        if (!cursor->dict || cursor->used != PyDict_GET_SIZE(cursor->dict)) return false;
        return (cursor->left > 0 || Py_REFCNT(cursor->dict) > 2) && (!cursor->pair || refills_quietly(cursor->pair));
    }
    return type == &PyRangeIter_Type || type == ascii_iterator_type;
}

static bool steps_quietly(PyObject *iterator) {
    if (Py_IS_TYPE(iterator, &PyEnum_Type))
        return steps_simply(((EnumerateIterator *)iterator)->inner) &&
               refills_quietly(((EnumerateIterator *)iterator)->pair);
    if (!Py_IS_TYPE(iterator, &PyZip_Type)) return steps_simply(iterator);
    ZipIterator *zip = (ZipIterator *)iterator;
    return zip->count == 2 && steps_simply(PyTuple_GET_ITEM(zip->inners, 0)) &&
           steps_simply(PyTuple_GET_ITEM(zip->inners, 1)) && refills_quietly(zip->pair);
}

HELPER(next_from_generator) {
    Ref *end = locate(f, site);
    Unit *unit = dg_has_type(end[-1], &PyGen_Type) ? resumable(ts, OPERAND(1), DG_NONE) : NULL;
    if (DG_UNLIKELY(!unit)) return op_next(ts, f, site);
    PySendResult outcome = resume(ts, OPERAND(1), unit, DG_NONE, f, end);
    if (outcome == PYGEN_RETURN) release(f, *end);
    return outcome == PYGEN_NEXT ? go_on(ts, f, site, end + 1) : outcome == PYGEN_RETURN ? 1 : DG_FAILED;
}

/* Steps over a dict whose keys are its own, as long as nothing has been added or removed. */
HELPER(next_from_dict) {
    Ref *end = dg_slots(f) + site->top;
    if (DG_UNLIKELY(!dg_has_type(end[-1], (PyTypeObject *)site->class))) return op_next(ts, f, site);
    DictIterator *cursor = (DictIterator *)OPERAND(1);
    PyDictObject *dict = (PyDictObject *)cursor->dict;
    if (!dict || cursor->left <= 0 || cursor->used != dict->ma_used || dict->ma_values ||
        cursor->position >= dict->ma_keys->dk_nentries)
        return op_next(ts, f, site);
    /* In both kinds of entry, the key comes just before the value. */
    PyObject **value = value_place(dict, cursor->position), **key = value - 1, *pair = cursor->pair;
    if (!*value || (pair && (Py_REFCNT(pair) != 1 || !_PyObject_GC_IS_TRACKED(pair) || !refills_quietly(pair))))
        return op_next(ts, f, site);
    cursor->position++, cursor->left--;
    if (!pair) return *end = dg_new_ref(Py_IS_TYPE(cursor, &PyDictIterKey_Type) ? *key : *value), 0;
    for (int i = 0; i < 2; i++) {
        PyObject *old = PyTuple_GET_ITEM(pair, i);
        PyTuple_SET_ITEM(pair, i, Py_NewRef(key[i]));
        release(NULL, (Ref)old);
    }
#if PY_MINOR_VERSION >= 14
    ((PyTupleObject *)pair)->ob_hash = -1;
#endif
    return *end = dg_new_ref(pair), 0;
}

/* Pushes the next item, or branches. */
OPERATION(next) {
    Ref *end = locate(f, site);
    PyObject *iterator = boxed(f, end - 1);
    PyTypeObject *type = Py_TYPE(iterator);
    if (type == &PyGen_Type && resumable(ts, iterator, DG_NONE)) return (site->run = next_from_generator)(ts, f, site);
    site->run = is_dict_iterator(type) ? next_from_dict : op_next;
    site->class = (PyObject *)type;
    if ((*end = find_next(iterator))) return 0;
    bool is_quiet = steps_quietly(iterator);
    if (!is_quiet) sync_frames(f);
    /* A generator expression's argument is not checked, if somebody calls its code as a function. */
    iternextfunc step = Py_TYPE(iterator)->tp_iternext;
    PyObject *item =
        step ? step(iterator)
             : PyErr_Format(PyExc_TypeError, "'%.200s' object is not an iterator", Py_TYPE(iterator)->tp_name);
    if (item) return *end = dg_steal(item), is_quiet ? 0 : go_on(ts, f, site, end + 1);
    if (!PyErr_Occurred()) return 1;
    return PyErr_ExceptionMatches(PyExc_StopIteration) ? (PyErr_Clear(), 1) : DG_FAILED;
}
