/* How a helper takes its operands from the frame, leaves its result, and gives the frame up. */

/* Records where the frame is, and gives the end of its operands. */
DG_INLINE Ref *locate(Frame *f, Site *site) {
    dg_locate(f, site, site->top);
    return dg_slots(f) + site->top;
}

/* The same, for a helper that may run Python code. Afterwards every operand is an object. */
DG_INLINE Ref *escape(Frame *f, Site *site) {
    Ref *end = locate(f, site);
    sync_frames(f);
    return end;
}

/* On 3.11, allocating a container may start a collection. */
DG_INLINE void sync_if_collection_is_due(PyThreadState *ts, Frame *f) {
#if PY_MINOR_VERSION == 11
    enum { MOST_ALLOCATIONS = 4 };
    struct _gc_runtime_state *gc = &ts->interp->gc;
    if (DG_UNLIKELY(gc->generations[0].count + MOST_ALLOCATIONS > gc->generations[0].threshold) && gc->enabled)
        sync_frames(f);
#endif
}

DG_INLINE Ref *locate_to_allocate(PyThreadState *ts, Frame *f, Site *site) {
    Ref *end = locate(f, site);
    sync_if_collection_is_due(ts, f);
    return end;
}

/* What a shortcut gives in place of a helper's status when it does not apply. */
enum { DECLINED = 2 };

#define OPERAND(depth) dg_object(end[-(depth)])

/* Moves an operand out of its slot, as a reference of the caller's own. */
DG_INLINE PyObject *take(Frame *f, Ref *slot) {
    if (dg_is_number(*slot)) settle(f, slot);
    Ref v = *slot;
    *slot = DG_NULL;
    return v & DG_LENT ? Py_XNewRef(dg_object(v)) : (PyObject *)v;
}

/* Gives an operand an object, and leaves it in its slot. */
DG_INLINE PyObject *boxed(Frame *f, Ref *slot) {
    if (dg_is_number(*slot)) settle(f, slot);
    return dg_object(*slot);
}

DG_INLINE void replace_slot(Frame *f, Ref *slot, Ref v) {
    Ref old = *slot;
    *slot = v;
    release(f, old);
}

DG_INLINE void drop(Frame *f, Ref *end, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) replace_slot(f, end - count + dg_drop_order(i, count), DG_NULL);
}

/* Replaces at least one operand with a result. */
DG_INLINE int give(Frame *f, Ref *end, uint32_t count, Ref result) {
    Ref *base = end - count;
    if (PY_MINOR_VERSION >= 14) drop(f, end, count - 1);
    replace_slot(f, base, result);
    if (PY_MINOR_VERSION < 14) drop(f, end, count - 1);
    return 0;
}

/* Leaves the frame ready for the interpreter to go on at `offset`. */
DG_INLINE void pause_at(Frame *f, Site *site, uint32_t offset, uint32_t top) {
    dg_set_top(f, top);
    DG_IP(f) = site->ip - site->info->offset + offset - DG_IP_LAG;
}

/* On 3.14 the interpreter keeps the offsets of raising instructions unboxed, just as `sync` does not. */
DG_INLINE void unbox_offsets(Frame *f, Site *site) {
    if (PY_MINOR_VERSION < 14 || DG_LIKELY(!site->info->offsets)) return;
    Ref *stack = dg_slots(f) + code_of(f)->co_nlocalsplus, *end = dg_slots(f) + dg_top(f);
    int64_t offset;
    for (uint32_t i = 0; i < 32 && stack + i < end; i++)
        if (site->info->offsets >> i & 1 && as_int(stack[i], &offset))
            replace_slot(NULL, &stack[i], dg_tag_int(offset));
}

COLD int hand_back(Frame *f, Site *site, uint32_t offset, uint32_t top, enum Reason reason) {
    pause_at(f, site, offset, top);
    sync_frames(f);
    unbox_offsets(f, site);
    DG_FLAGS(f) |= DG_HANDED_BACK;
    handed_back[reason]++;
    return DG_FAILED;
}

/* Ends an operation that ran Python code, which may have started a tracer. */
DG_INLINE int go_on(PyThreadState *ts, Frame *f, Site *site, Ref *new_end) {
    if (DG_LIKELY(!is_watched(ts, code_of(f))) || !site->info->next) return 0;
    return hand_back(f, site, site->info->next, new_end - dg_slots(f), FOR_TRACING);
}

/* Replaces the operands with what a function of the C API gave. */
OUTLINED int finish(PyThreadState *ts, Frame *f, Site *site, uint32_t count, PyObject *result) {
    Ref *end = dg_slots(f) + site->top;
    drop(f, end, count);
    if (DG_UNLIKELY(!result)) return DG_FAILED;
    *(end - count) = dg_steal(result);
    return go_on(ts, f, site, end - count + 1);
}

/* The same, for an operator or a subscript, whose left operand dies first on every version. */
DG_INLINE int finish_binary(PyThreadState *ts, Frame *f, Site *site, PyObject *result) {
    if (PY_MINOR_VERSION >= 14 && result) replace_slot(f, dg_slots(f) + site->top - 2, DG_NULL);
    return finish(ts, f, site, 2, result);
}

/* The same, for a function that gives only a status. */
OUTLINED int finish_status(PyThreadState *ts, Frame *f, Site *site, uint32_t count, int status) {
    Ref *end = dg_slots(f) + site->top;
    drop(f, end, count);
    return status < 0 ? DG_FAILED : go_on(ts, f, site, end - count);
}

static PyObject *new_bool(int truth) { return truth < 0 ? NULL : Py_NewRef(truth ? Py_True : Py_False); }

/* Takes the exception that is being raised, with its traceback attached. */
static PyObject *take_exception(void) {
#if PY_MINOR_VERSION == 11
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    PyException_SetTraceback(exception, traceback ? traceback : Py_None);
    Py_XDECREF(traceback);
    Py_DECREF(type);
    return exception;
#else
    return PyErr_GetRaisedException();
#endif
}

static void restore_exception(PyObject *exception) {
#if PY_MINOR_VERSION == 11
    PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
#else
    PyErr_SetRaisedException(exception);
#endif
}

/* Runs signal handlers and a collection that is due, and lets other threads have a turn. */
COLD int serve_interrupts(PyThreadState *ts) {
    fill_reserve();
#if PY_MINOR_VERSION >= 13
    return _Py_HandlePending(ts);
#else
    if (PyErr_CheckSignals() < 0 || Py_MakePendingCalls() < 0) return -1;
    /* Taking the lock again also works the flag out anew. */
    if (dg_interrupted(ts)) PyEval_RestoreThread(PyEval_SaveThread());
    PyObject *exception = ts->async_exc;
    if (!exception) return 0;
    ts->async_exc = NULL;
    ts->interp->ceval.pending.async_exc = 0;
    PyErr_SetNone(exception);
    Py_DECREF(exception);
    return -1;
#endif
}

/* Its `next` is the instruction that the poll comes before. */
OPERATION(poll) {
    if (!dg_interrupted(ts)) return 0;
    Ref *end = escape(f, site);
    return serve_interrupts(ts) < 0 ? DG_FAILED : go_on(ts, f, site, end);
}

OPERATION(hand_back) { return hand_back(f, site, site->info->start, site->top, FOR_RARE_STATE); }

OPERATION(pop) {
    drop(f, locate(f, site), 1);
    return 0;
}

/* Gives a new number an object of its own, because the program asks about its identity. */
OPERATION(box) {
    Ref *slot = dg_slots(f) + site->top - 1;
    if (dg_is_number(*slot)) *slot = dg_steal(box_number(*slot, NULL, 0));
    return 0;
}
