/* Has the interpreter run one instruction for us: a rare one, or one that is about to raise an error whose wording
 * changes between versions.
 *
 * The instruction is copied into a stub that loads its operands as constants and returns its results as a tuple. A stub
 * has no RESUME, so CPython takes its frame for one that has not begun, and shows it to nobody.
 */

static PyCodeObject *make_stub(PyCodeObject *code, const SiteInfo *info, int inputs, int outputs) {
    PyObject *original = PyCode_GetCode(code);
    if (!original) return NULL;
    const uint8_t *instructions = (uint8_t *)PyBytes_AS_STRING(original);
    uint32_t stop = info->offset + 1;
    while (2 * stop < PyBytes_GET_SIZE(original) && instructions[2 * stop] == CACHE) stop++;

    uint8_t bytes[128], *next = bytes;
    for (int i = 0; i < inputs; i++) *next++ = LOAD_CONST, *next++ = i;
    memcpy(next, instructions + 2 * info->start, 2 * (stop - info->start));
    next += 2 * (stop - info->start);
    *next++ = BUILD_TUPLE, *next++ = outputs;
    *next++ = RETURN_VALUE, *next++ = 0;
    Py_DECREF(original);

    PyObject *body = PyBytes_FromStringAndSize((char *)bytes, next - bytes), *no_table = PyBytes_FromString("");
    PyCodeObject *stub = NULL;
    if (body && no_table)
        stub = PyUnstable_Code_New(0, 0, 0, inputs + outputs + 1, 0, body, empty_tuple, code->co_names, empty_tuple,
                                   empty_tuple, empty_tuple, code->co_filename, code->co_name, code->co_qualname,
                                   code->co_firstlineno, no_table, no_table);
    Py_XDECREF(body);
    Py_XDECREF(no_table);
    return stub;
}

/* The instruction sees the top `inputs` slots, and leaves `outputs` in their place. */
COLD int consult(PyThreadState *ts, Frame *f, Site *site, int inputs, int outputs) {
    Ref *end = escape(f, site), *base = end - inputs;
    consultations++;
    PyCodeObject *stub = make_stub(code_of(f), site->info, inputs, outputs);
    PyObject *operands = stub ? PyTuple_New(inputs) : NULL, *results = NULL;
    if (operands) {
        for (int i = 0; i < inputs; i++)
            PyTuple_SET_ITEM(operands, i, Py_NewRef(base[i] == DG_NULL ? Py_None : dg_object(base[i])));
        Py_SETREF(stub->co_consts, operands);
        results = PyEval_EvalCode((PyObject *)stub, f->f_globals, f->f_locals ? f->f_locals : f->f_globals);
    }
    Py_XDECREF(stub);
    if (!results) return DG_FAILED;
    for (int i = 0; i < outputs; i++) {
        if (i >= inputs) base[i] = dg_new_ref(PyTuple_GET_ITEM(results, i));
        else if (base[i] != DG_NULL) replace_slot(f, &base[i], dg_new_ref(PyTuple_GET_ITEM(results, i)));
    }
    Py_DECREF(results);
    if (inputs > outputs) drop(f, end, inputs - outputs);
    return 0;
}

OPERATION(consult) { return consult(ts, f, site, site->argument & 0xff, site->argument >> 8); }
