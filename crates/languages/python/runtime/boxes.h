/* Objects for the numbers that have none, and `sync`, which makes frames fit for CPython to see. */

/* Dead floats, ints of one digit and ints of two, linked through their reference counts. */
typedef struct {
    PyObject *first;
    int room;
} FreeList;

static FreeList free_floats = {NULL, 256}, free_ints[2] = {{NULL, 256}, {NULL, 256}};

DG_INLINE bool traces_allocations(void) {
#if PY_MINOR_VERSION == 11
    return _Py_tracemalloc_config.tracing;
#else
    return _PyRuntime.tracemalloc.config.tracing;
#endif
}

DG_INLINE void recycle(FreeList *list, PyObject *o) {
    if (DG_UNLIKELY(list->room == 0 || traces_allocations())) return PyObject_Free(o);
    list->room--;
    *(PyObject **)o = list->first;
    list->first = o;
}

/* Boxing cannot fail, so when memory runs out it draws on a reserve and has MemoryError raised at the next poll. */
static void *reserve[64];
static size_t reserve_size;

static void fill_reserve(void) {
    while (reserve_size < sizeof reserve / sizeof *reserve && (reserve[reserve_size] = PyObject_Malloc(32)))
        reserve_size++;
}

COLD void *draw_on_reserve(void) {
    if (reserve_size == 0) Py_FatalError("out of memory");
    PyThreadState_SetAsyncExc(PyThread_get_thread_ident(), PyExc_MemoryError);
    return reserve[--reserve_size];
}

DG_INLINE PyObject *allocate_number(FreeList *list, PyTypeObject *type, size_t size) {
    PyObject *o = list->first;
    if (DG_LIKELY(o)) {
        list->first = *(PyObject **)o;
        list->room++;
    } else {
        if (DG_UNLIKELY(!(o = PyObject_Malloc(size)))) o = draw_on_reserve();
        o->ob_type = type;
    }
    *(Py_ssize_t *)o = 1;
    return o;
}

DG_INLINE PyObject *new_float(double value) {
    PyObject *o = allocate_number(&free_floats, &PyFloat_Type, sizeof(PyFloatObject));
    ((PyFloatObject *)o)->ob_fval = value;
    return o;
}

DG_INLINE bool is_small(int64_t value) {
    return (uint64_t)value + _PY_NSMALLNEGINTS < _PY_NSMALLNEGINTS + _PY_NSMALLPOSINTS;
}
DG_INLINE PyObject *small_int(int64_t value) { return (PyObject *)&_PyLong_SMALL_INTS[value + _PY_NSMALLNEGINTS]; }

OUTLINED PyObject *new_three_digit_int(int64_t value) {
    PyObject *o = PyLong_FromLongLong(value);
    if (!o) Py_FatalError("out of memory");
    return o;
}

DG_INLINE PyObject *new_int(int64_t value) {
    if (is_small(value)) return Py_NewRef(small_int(value));
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (DG_UNLIKELY(size >> 2 * PyLong_SHIFT)) return new_three_digit_int(value);
    bool is_wide = size >> PyLong_SHIFT;
    PyObject *o = allocate_number(&free_ints[is_wide], &PyLong_Type, sizeof(PyLongObject));
    dg_set_size(o, value < 0, 1 + is_wide);
    DG_DIGITS(o)[0] = size & PyLong_MASK;
    if (is_wide) DG_DIGITS(o)[1] = size >> PyLong_SHIFT;
    return o;
}

/* The value of an int of any size, or INT64_MIN if it does not fit. */
static int64_t find_wide_int(PyObject *o) {
    int64_t size = dg_signed_size(o), count = size < 0 ? -size : size, value = 0;
    if (count > 3 || (count == 3 && DG_DIGITS(o)[2] >= 8)) return INT64_MIN;
    while (count--) value = value << PyLong_SHIFT | DG_DIGITS(o)[count];
    return size < 0 ? -value : value;
}

DG_INLINE bool as_int(Ref v, int64_t *value) {
    if (dg_is_int(v)) return *value = dg_untag_int(v), true;
    if (!dg_has_type(v, &PyLong_Type)) return false;
    if (DG_LIKELY(dg_is_compact(dg_object(v)))) return *value = dg_compact_value(dg_object(v)), true;
    return (*value = find_wide_int(dg_object(v))) != INT64_MIN;
}

DG_INLINE bool as_float(Ref v, double *value) {
    if (dg_is_float(v)) return *value = dg_untag_float(v), true;
    return dg_has_type(v, &PyFloat_Type) && (*value = PyFloat_AS_DOUBLE(dg_object(v)), true);
}

DG_INLINE Ref int_ref(int64_t value) { return dg_fits(value) ? dg_tag_int(value) : (Ref)new_three_digit_int(value); }

DG_INLINE Ref float_ref(double value) {
    Ref v;
    return dg_tag_float(value, &v) ? v : (Ref)new_float(value);
}

/* Copies of one number must become one object, or `y = x` would not give `y is x`. Copies lie in the frame's first
 * `top` slots and, if it was an argument, in the callers. */
DG_INLINE void share(Ref number, PyObject *box, Frame *f, uint32_t top) {
    for (;; f = f->previous, top = dg_top(f)) {
        bool found = false;
        for (Ref *slot = dg_slots(f), *end = slot + top; slot < end; slot++)
            if (*slot == number) *slot = (Ref)Py_NewRef(box), found = true;
        if (!found || !(DG_FLAGS(f) & DG_CALLER_UNSYNCED)) return;
    }
}

/* A new reference to an object for a number. `f` is NULL if the number has no copies. */
OUTLINED PyObject *box_number(Ref number, Frame *f, uint32_t top) {
    if (dg_is_int(number) && is_small(dg_untag_int(number))) return Py_NewRef(small_int(dg_untag_int(number)));
    PyObject *box = dg_is_int(number) ? new_int(dg_untag_int(number)) : new_float(dg_untag_float(number));
    if (f) share(number, box, f, top);
    return box;
}

/* A new reference to any value. */
DG_INLINE PyObject *box(Ref v, Frame *f, uint32_t top) {
    return dg_is_number(v) ? box_number(v, f, top) : Py_NewRef(dg_object(v));
}

/* The 3.14 interpreter lends references itself, in the same way. */
#define PRIVATE_TAGS (PY_MINOR_VERSION >= 14 ? DG_NUMBER : DG_TAG_MASK)

/* Makes one slot of a frame an ordinary reference. */
DG_INLINE void settle(Frame *f, Ref *slot) {
    Ref v = *slot;
    if (!dg_is_number(v)) {
        *slot = dg_own(v);
    } else if (dg_is_int(v) && is_small(dg_untag_int(v))) {
        *slot = dg_new_ref(small_int(dg_untag_int(v)));
    } else {
        /* The slot is one of the copies, so it gets a reference of its own. */
        PyObject *o = box_number(v, f, dg_top(f));
        Py_SET_REFCNT(o, Py_REFCNT(o) - 1);
    }
}

DG_INLINE void settle_slots(Frame *f, uint32_t count) {
    for (Ref *slot = dg_slots(f), *end = slot + count; slot < end; slot++)
        if (*slot & PRIVATE_TAGS) settle(f, slot);
}

/* Must come before anything that can run Python code, collect garbage or let another thread run. */
OUTLINED void sync_frames(Frame *f) {
    for (;; f = f->previous) {
        settle_slots(f, dg_top(f));
        if (!(DG_FLAGS(f) & DG_CALLER_UNSYNCED)) return;
        DG_FLAGS(f) &= ~DG_CALLER_UNSYNCED;
    }
}

/* Frees an object that has one reference left, if it is a number or a string, whose end nobody can notice. */
DG_INLINE bool free_atom(PyObject *o) {
    if (PyFloat_CheckExact(o)) return recycle(&free_floats, o), true;
    if (PyLong_CheckExact(o)) {
        if (dg_is_compact(o)) return recycle(&free_ints[0], o), true;
        if (dg_signed_size(o) == 2) return recycle(&free_ints[1], o), true;
    } else if (!PyUnicode_CheckExact(o)) {
        return false;
    }
    Py_DECREF(o);
    return true;
}

/* Whether dropping one of the references that a dying object holds, `count` in all, can run no code. */
DG_INLINE bool drops_quietly(PyObject *o, Py_ssize_t count) {
    return !o || Py_REFCNT(o) > count || PyLong_CheckExact(o) || PyFloat_CheckExact(o) || PyUnicode_CheckExact(o);
}

DG_INLINE bool dies_quietly(PyObject *o) {
    PyTypeObject *type = Py_TYPE(o);
    if (type == &PyTuple_Type && Py_SIZE(o) <= 4) {
        for (Py_ssize_t i = 0; i < Py_SIZE(o); i++)
            if (!drops_quietly(PyTuple_GET_ITEM(o, i), Py_SIZE(o))) return false;
        return true;
    }
    if (type == &PyListIter_Type || type == &PyTupleIter_Type)
        return drops_quietly(((SequenceIterator *)o)->sequence, 1);
    if (type == &PyMethod_Type)
        return Py_REFCNT(PyMethod_GET_SELF(o)) > 2 && Py_REFCNT(PyMethod_GET_FUNCTION(o)) > 1 &&
               !((PyMethodObject *)o)->im_weakreflist;
    return type == &PyRangeIter_Type || type == &PyRange_Type;
}

static bool free_instance(PyObject *o);

/* Drops the last reference to an object. `f` is the native frame that is current, or NULL. */
OUTLINED void destroy(Frame *f, PyObject *o) {
    if (free_atom(o) || free_instance(o)) return;
    if (f && !dies_quietly(o)) sync_frames(f);
    Py_DECREF(o);
}

static void destroy_at(Frame *f, Site *site, uint32_t top, PyObject *o) {
    if (free_atom(o) || free_instance(o)) return;
    dg_locate(f, site, top);
    if (!dies_quietly(o)) sync_frames(f);
    Py_DECREF(o);
}

DG_INLINE void release(Frame *f, Ref v) {
    if (DG_UNLIKELY(!dg_try_release(v))) destroy(f, (PyObject *)v);
}

/* Replaces what a place holds with a copy of `v`, unless the end of the old value could run code. */
static bool put(PyObject **place, Ref v, Frame *f, uint32_t top) {
    PyObject *old = *place;
    /* An object is held first, because the old value may be all that holds it. A number may reuse the old one's memory.
     */
    PyObject *object = dg_is_number(v) ? NULL : Py_NewRef(dg_object(v));
    if (old && !dg_try_decref(old) && !free_atom(old) && !free_instance(old)) return Py_XDECREF(object), false;
    *place = object ? object : box_number(v, f, top);
    return true;
}
