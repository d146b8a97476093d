/* `heapq.heappush` and `heappop`, which spend nearly all their time comparing tuples of numbers and strings.
 *
 * They move items in the same order as the module's own, so equal items end up in the same places.
 */

static PyObject *heappush, *heappop;

static void recognize_heap_function(PyObject *callee) {
    const char *name = ((PyCFunctionObject *)callee)->m_ml->ml_name;
    PyObject **known = !strcmp(name, "heappush") ? &heappush : !strcmp(name, "heappop") ? &heappop : NULL;
    if (known && !*known && belongs_to_module(callee, "_heapq")) *known = Py_NewRef(callee);
}

OUTLINED int precedes_in_general(Frame *f, PyListObject *heap, PyObject *a, PyObject *b) {
    int is_less = find_order((Ref)a, (Ref)b, Py_LT);
    if (is_less >= 0) return is_less;
    sync_frames(f);
    Py_ssize_t size = Py_SIZE(heap);
    Py_INCREF(a), Py_INCREF(b);
    is_less = PyObject_RichCompareBool(a, b, Py_LT);
    Py_DECREF(a), Py_DECREF(b);
    if (is_less < 0 || size == Py_SIZE(heap)) return is_less;
    PyErr_SetString(PyExc_RuntimeError, "list changed size during iteration");
    return -1;
}

DG_INLINE int precedes(Frame *f, PyListObject *heap, Py_ssize_t i, Py_ssize_t j) {
    PyObject *a = heap->ob_item[i], *b = heap->ob_item[j], *x = a, *y = b;
    if (PyTuple_CheckExact(a) && PyTuple_CheckExact(b) && Py_SIZE(a) && Py_SIZE(b))
        x = PyTuple_GET_ITEM(a, 0), y = PyTuple_GET_ITEM(b, 0);
    if (PyLong_CheckExact(x) && PyLong_CheckExact(y) && dg_is_compact(x) && dg_is_compact(y)) {
        if (dg_compact_value(x) != dg_compact_value(y)) return dg_compact_value(x) < dg_compact_value(y);
    } else if (PyFloat_CheckExact(x) && PyFloat_CheckExact(y) && x != y &&
               PyFloat_AS_DOUBLE(x) != PyFloat_AS_DOUBLE(y)) {
        return PyFloat_AS_DOUBLE(x) < PyFloat_AS_DOUBLE(y);
    }
    return precedes_in_general(f, heap, a, b);
}

DG_INLINE void exchange(PyListObject *heap, Py_ssize_t i, Py_ssize_t j) {
    PyObject *first = heap->ob_item[i];
    heap->ob_item[i] = heap->ob_item[j];
    heap->ob_item[j] = first;
}

static bool rise(Frame *f, PyListObject *heap, Py_ssize_t place) {
    for (; place > 0; place = (place - 1) / 2) {
        int is_less = precedes(f, heap, place, (place - 1) / 2);
        if (is_less <= 0) return is_less == 0;
        exchange(heap, place, (place - 1) / 2);
    }
    return true;
}

/* Takes the root down to a leaf by the lesser children, and then up again as far as it belongs. */
static bool sink_root(Frame *f, PyListObject *heap) {
    Py_ssize_t place = 0, size = Py_SIZE(heap);
    for (Py_ssize_t child = 1; child < size; place = child, child = 2 * place + 1) {
        int is_left_less = child + 1 < size ? precedes(f, heap, child, child + 1) : 1;
        if (is_left_less < 0) return false;
        child += !is_left_less;
        exchange(heap, place, child);
    }
    return rise(f, heap, place);
}

static PyObject *push_on_heap(Frame *f, PyObject *heap, Ref item) {
    if (!append(heap, item, f, dg_top(f))) return PyErr_NoMemory();
    return rise(f, (PyListObject *)heap, Py_SIZE(heap) - 1) ? Py_NewRef(Py_None) : NULL;
}

/* The heap has at least two items. */
static PyObject *pop_from_heap(Frame *f, PyObject *heap) {
    PyObject *last = pop_last(heap);
    if (!last) return NULL;
    PyObject *least = PyList_GET_ITEM(heap, 0);
    PyList_SET_ITEM(heap, 0, last);
    if (!sink_root(f, (PyListObject *)heap)) Py_CLEAR(least);
    return least;
}
