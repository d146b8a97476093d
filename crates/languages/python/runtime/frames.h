/* Pushing, popping and handing over frames. */

/* Native calls use the C stack, and the interpreter's calls do not. So native code stops at half of it. */
static uintptr_t measure_stack_floor(void) {
    uintptr_t low = 0, size = 0;
#if defined(_WIN32)
    ULONG_PTR bottom, top;
    GetCurrentThreadStackLimits(&bottom, &top);
    low = bottom, size = top - bottom;
#elif defined(__APPLE__)
    size = pthread_get_stacksize_np(pthread_self());
    low = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - size;
#else
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&low, &size);
        pthread_attr_destroy(&attributes);
    }
#endif
    return size ? low + size / 2 : (uintptr_t)__builtin_frame_address(0) - (128 << 10);
}

static struct {
    uint64_t thread;
    uintptr_t floor;
} last_stack;

OUTLINED void switch_stack(PyThreadState *ts) {
    static _Thread_local uintptr_t floor;
    if (!floor) floor = measure_stack_floor();
    last_stack.thread = ts->id;
    last_stack.floor = floor;
}

DG_INLINE bool is_too_deep(PyThreadState *ts) {
    if (DG_UNLIKELY(last_stack.thread != ts->id)) switch_stack(ts);
#if PY_MINOR_VERSION == 12 || PY_MINOR_VERSION == 13
    /* These versions also count how often the interpreter is entered from C. */
    if (ts->c_recursion_remaining < 400) return true;
#endif
    char here;
    return DG_DEPTH_LEFT(ts) <= 0 || (uintptr_t)&here < last_stack.floor;
}

static vectorcallfunc stock_vectorcall;
static PyObject *native_vectorcall(PyObject *function, PyObject *const *arguments, size_t count, PyObject *keywords);
static PyObject *evaluate_frame(PyThreadState *ts, Frame *f, int throwing);

/* Runs a frame in the interpreter. When the stack is low, the calls that the frame makes must stay in there too. */
static PyObject *interpret(PyThreadState *ts, Frame *f, int throwing) {
    if (DG_LIKELY(!is_too_deep(ts))) return _PyEval_EvalFrameDefault(ts, f, throwing);
    PyFunctionObject *function = (PyFunctionObject *)Py_NewRef(dg_object(DG_FUNCTION_REF(f)));
    bool was_native = function->vectorcall == native_vectorcall;
    bool was_hooked = PY_MINOR_VERSION == 11 && ts->interp->eval_frame == evaluate_frame;
    if (was_native) function->vectorcall = stock_vectorcall;
    if (was_hooked) ts->interp->eval_frame = NULL;
    PyObject *result = _PyEval_EvalFrameDefault(ts, f, throwing);
    if (was_hooked && !ts->interp->eval_frame) ts->interp->eval_frame = evaluate_frame;
    /* An interpreted call site that has specialized for the function meanwhile just stays interpreted. */
    if (was_native) function->vectorcall = native_vectorcall;
    Py_DECREF(function);
    return result;
}

DG_INLINE void unlink_frame(PyThreadState *ts, Frame *f) {
    DG_CURRENT_FRAME(ts) = f->previous;
    DG_DEPTH_LEFT(ts)++;
}

/* Makes a frame that somebody else built the current one. */
DG_INLINE void link_frame(PyThreadState *ts, Frame *f, Frame *caller) {
    f->previous = DG_CURRENT_FRAME(ts);
    DG_CURRENT_FRAME(ts) = f;
    DG_DEPTH_LEFT(ts)--;
    DG_FLAGS(f) = caller ? DG_CALLER_UNSYNCED : 0;
}

#if PY_MINOR_VERSION <= 12
/* A frame object that outlives its frame takes the frame's contents. */
static void bequeath(PyFrameObject *heir, Frame *f) {
    Frame *copy = (Frame *)heir->_f_frame_data, *previous = f->previous;
    memcpy(copy, f, (char *)(dg_slots(f) + dg_top(f)) - (char *)f);
    if (PY_MINOR_VERSION == 12) Py_INCREF(copy->f_code);
    heir->f_frame = copy;
    copy->owner = FRAME_OWNED_BY_FRAME_OBJECT;
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    if (previous) heir->f_back = PyFrame_GetBack(heir);
    PyErr_Restore(type, exception, traceback);
    copy->previous = NULL;
    if (!_PyObject_GC_IS_TRACKED((PyObject *)heir)) PyObject_GC_Track(heir);
}

/* Drops all that a synced frame holds. On 3.12 that does not include its code. */
static void clear_frame(Frame *f) {
    PyFrameObject *object = f->frame_obj;
    f->frame_obj = NULL;
    bool survives = object && Py_REFCNT(object) > 1;
    if (survives) bequeath(object, f);
    Py_XDECREF(object);
    if (survives) return;
    for (uint32_t i = 0; i < dg_top(f); i++) release(NULL, dg_slots(f)[i]);
    Py_XDECREF(f->f_locals);
    Py_DECREF(f->DG_FUNCTION_FIELD);
    if (PY_MINOR_VERSION == 11) Py_DECREF(f->f_code);
}
#endif

/* Clears and pops a synced frame that owns its code and is no longer current. */
static void pop_frame(PyThreadState *ts, Frame *f) {
#if PY_MINOR_VERSION >= 13
    _PyEval_FrameClearAndPop(ts, f);
#else
    clear_frame(f);
    if (PY_MINOR_VERSION == 12) Py_DECREF(f->f_code);
    _PyStackChunk *chunk = ts->datastack_chunk;
    ts->datastack_top = (PyObject **)f;
    if ((PyObject **)f != chunk->data) return;
    PyObjectArenaAllocator arenas;
    PyObject_GetArenaAllocator(&arenas);
    ts->datastack_chunk = chunk->previous;
    ts->datastack_top = chunk->previous->data + chunk->previous->top;
    ts->datastack_limit = (PyObject **)((char *)chunk->previous + chunk->previous->size);
    arenas.free(arenas.ctx, chunk, chunk->size);
#endif
}

/* Ends a call whose frame has been seen, or is to be handed back. */
OUTLINED Ref leave_in_full(PyThreadState *ts, Frame *f, Ref result) {
    bool is_handed_back = DG_FLAGS(f) & DG_HANDED_BACK;
    if (!is_handed_back) {
        dg_set_top(f, code_of(f)->co_nlocalsplus);
        if (dg_is_number(result)) result = dg_steal(box_number(result, f, dg_top(f)));
        sync_frames(f);
    }
    DG_CODE_REF(f) = dg_new_ref((PyObject *)code_of(f));
    unlink_frame(ts, f);
    if (is_handed_back) {
        PyObject *value = interpret(ts, f, 0);
        result = value ? dg_steal(value) : 0;
        if (PY_MINOR_VERSION >= 12) return result;
    }
    pop_frame(ts, f);
    return result;
}

/* Ends a call, of whose locals `released` have been dropped already. */
static Ref leave(PyThreadState *ts, Frame *f, Ref result, Frame *caller, uint32_t released) {
    if (DG_UNLIKELY(f->frame_obj || f->f_locals || DG_FLAGS(f) & DG_HANDED_BACK)) return leave_in_full(ts, f, result);
    unlink_frame(ts, f);
    Ref *slots = dg_slots(f);
    for (uint32_t i = released, count = code_of(f)->co_nlocalsplus; i < count; i++) {
        Ref local = slots[dg_drop_order(i, count)];
        if (dg_try_release(local) || free_atom((PyObject *)local)) continue;
        /* A sync is coming, and the result may be a copy of one of the caller's numbers. */
        if (caller && dg_is_number(result)) result = dg_steal(box_number(result, caller, dg_top(caller)));
        destroy(caller, (PyObject *)local);
    }
    release(caller, DG_FUNCTION_REF(f));
    ts->datastack_top = (PyObject **)f;
    return result;
}

static Ref enter(PyThreadState *ts, Ref *arguments, Ref function, Frame *caller, Unit *unit);

/* One chunk is kept, so that a loop whose calls cross the end of a chunk does not map memory each time. */
static _PyStackChunk *spare_chunk;

/* The chunk's first word stays empty, because CPython frees a chunk when it pops a frame that starts there. */
OUTLINED Ref enter_on_new_chunk(PyThreadState *ts, Ref *arguments, Ref function, Frame *caller, Unit *unit,
                                size_t words) {
    size_t size = Py_MAX((size_t)32 << 10, 2 * words * sizeof(Ref));
    _PyStackChunk *chunk = spare_chunk, *previous = ts->datastack_chunk;
    PyObjectArenaAllocator arenas;
    PyObject_GetArenaAllocator(&arenas);
    if (chunk && chunk->size >= size) {
        spare_chunk = NULL;
    } else if ((chunk = arenas.alloc(arenas.ctx, size))) {
        chunk->size = size;
    } else {
        for (uint32_t i = 0; i < unit->parameters; i++) release(caller, arguments[i]);
        release(caller, function);
        return (Ref)PyErr_NoMemory();
    }
    PyObject **top = ts->datastack_top, **limit = ts->datastack_limit;
    if (previous) previous->top = top - previous->data;
    chunk->previous = previous;
    ts->datastack_chunk = chunk;
    ts->datastack_top = chunk->data + 1;
    ts->datastack_limit = (PyObject **)((char *)chunk + chunk->size);

    Ref result = enter(ts, arguments, function, caller, unit);

    ts->datastack_chunk = previous;
    ts->datastack_top = top;
    ts->datastack_limit = limit;
    if (spare_chunk) arenas.free(arenas.ctx, spare_chunk, spare_chunk->size);
    spare_chunk = chunk;
    return result;
}

/* The entry that serves any function in any state. */
static Ref enter(PyThreadState *ts, Ref *arguments, Ref function, Frame *caller, Unit *unit) {
    PyCodeObject *code = unit->code;
    uint32_t locals = code->co_nlocalsplus;
    ptrdiff_t words = DG_HEADER_WORDS + locals + code->co_stacksize;
    if (DG_UNLIKELY(ts->datastack_limit - ts->datastack_top <= words))
        return enter_on_new_chunk(ts, arguments, function, caller, unit, words);
    bool is_deep = is_too_deep(ts);
    Frame *f = (Frame *)ts->datastack_top;
    ts->datastack_top += words;
    for (uint32_t i = 0; i < locals; i++) dg_slots(f)[i] = i < unit->parameters ? arguments[i] : DG_NULL;
    dg_link(ts, f, code, function, caller);
    if (DG_UNLIKELY(is_deep || is_watched(ts, code))) {
        dg_set_top(f, locals);
        sync_frames(f);
        DG_FLAGS(f) |= DG_HANDED_BACK;
        handed_back[is_deep ? FOR_DEPTH : FOR_TRACING]++;
        return leave_in_full(ts, f, 0);
    }
    unit->calls++;
    return leave(ts, f, unit->body(ts, f), caller, 0);
}

/* Ends an operation that called native code, whose result is in `slot`. */
static int after_call(PyThreadState *ts, Frame *f, Site *site, Ref *slot) {
    return *slot ? go_on(ts, f, site, slot + 1) : DG_FAILED;
}

/* Calls a native function with the slots from `arguments` up, and leaves its result in `base`. */
DG_INLINE int call_unit(PyThreadState *ts, Frame *f, Site *site, Unit *unit, Ref function, Ref *arguments, Ref *base) {
    dg_locate(f, site, base - dg_slots(f));
    *base = unit->enter(ts, arguments, function, f, unit);
    return DG_LIKELY(*base && !dg_tracing(ts)) ? 0 : after_call(ts, f, site, base);
}

/* Calls a special method with two operands, which stay in their slots and so die after it, as in the interpreter. */
DG_INLINE Ref call_special(PyThreadState *ts, Frame *f, Unit *unit, PyObject *method, Ref self, Ref other) {
    Ref arguments[] = {dg_lend(self), dg_lend(other)};
    return unit->enter(ts, arguments, dg_new_ref(method), f, unit);
}

/* Replaces the operands of an operator or a subscript with what its special method gave. */
DG_INLINE int finish_special(PyThreadState *ts, Frame *f, Site *site, Ref *end, Ref result) {
    if (!result) return finish(ts, f, site, 2, NULL);
    replace_slot(f, end - 2, result);
    drop(f, end, 1);
    return go_on(ts, f, site, end - 1);
}

/* The unit of an object that is a compiled function with exactly `count` parameters. */
DG_INLINE Unit *unit_taking(PyObject *function, uint32_t count) {
    Unit *unit = function ? unit_of_function(function) : NULL;
    return unit && unit->is_plain && unit->parameters == count ? unit : NULL;
}
