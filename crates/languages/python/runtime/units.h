/* From a code object to its native twin, and the counts that DRAGOMAN_STATS prints. */

#if PY_MINOR_VERSION == 11
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_New PyCode_New
#endif
#if PY_MINOR_VERSION <= 12
#define PyObject_GetOptionalAttr _PyObject_LookupAttr
#define PyThreadState_GetUnchecked _PyThreadState_UncheckedGet
#endif

// clang-format off
#define NAMES(X) \
    X(__init__) X(__new__) X(__class__) X(__getattribute__) X(__getitem__) X(__import__) \
    X(__build_class__) X(__match_args__) X(__enter__) X(__exit__) X(__aenter__) X(__aexit__) \
    X(__add__) X(__sub__) X(__mul__) X(__truediv__) \
    X(__setattr__) X(__name__) X(namedtuple_) X(_tuple_new) X(get) X(name)
// clang-format on

static struct {
    NAMES(DG_DECLARE_OBJECT)
} names;

enum Reason { FOR_TRACING, FOR_DEPTH, FOR_RARE_STATE, REASON_COUNT };

static Py_ssize_t extra_index;
static Unit *used_units;
static uint64_t handed_back[REASON_COUNT], consultations;
static PyObject *empty_tuple;

/* No class and no dict keys ever get this version. */
#define NO_VERSION UINT32_MAX

static PyCodeObject *code_of(Frame *f) { return (PyCodeObject *)dg_object(DG_CODE_REF(f)); }

static void print_statistics(void) {
    static const char *const reasons[] = {"tracing", "a low stack", "a rare state"};
    unsigned long long calls = 0, frames = 0;
    for (Unit *unit = used_units; unit; unit = unit->next) calls += unit->calls;
    for (int reason = 0; reason < REASON_COUNT; reason++) frames += handed_back[reason];
    fprintf(stderr, "dragoman: %llu native calls, %llu frames handed back\n", calls, frames);
    for (int reason = 0; reason < REASON_COUNT; reason++)
        if (handed_back[reason])
            fprintf(stderr, "dragoman: %llu for %s\n", (unsigned long long)handed_back[reason], reasons[reason]);
    if (consultations)
        fprintf(stderr, "dragoman: %llu rare instructions interpreted singly\n", (unsigned long long)consultations);
}

COLD void prepare_unit(Unit *unit, PyCodeObject *code) {
#define ADDRESS_OF(name) op_##name,
    static const Helper helpers[] = {DG_OPERATIONS(ADDRESS_OF)};
    for (uint32_t i = 0; i < unit->site_count; i++) {
        const SiteInfo *info = &unit->infos[i];
        unit->sites[i] = (Site){
            .run = helpers[info->operation],
            .ip = _PyCode_CODE(code) + info->offset,
            .top = info->top,
            .argument = info->argument,
            .name = info->name > 0   ? PyTuple_GET_ITEM(code->co_names, info->name - 1)
                    : info->name < 0 ? PyTuple_GET_ITEM(code->co_consts, -1 - info->name)
                                     : NULL,
            .version = NO_VERSION,
            .field = {NO_VERSION},
            .info = info,
        };
    }
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(code->co_consts); i++)
        unit->constants[i] = DG_LEND(PyTuple_GET_ITEM(code->co_consts, i));
    unit->parameters = code->co_argcount + code->co_kwonlyargcount + !!(code->co_flags & CO_VARARGS) +
                       !!(code->co_flags & CO_VARKEYWORDS);
    unit->is_plain = unit->parameters == (uint32_t)code->co_argcount;
    if (!unit->enter) unit->enter = runtime.enter;
    unit->code = code;
    unit->next = used_units;
    used_units = unit;
}

typedef struct {
    Py_ssize_t size;
    Unit *units[];
} CodeExtras;

DG_INLINE Unit *attached_unit(PyCodeObject *code) {
    CodeExtras *extras = code->co_extra;
    return extras && extras->size > extra_index ? extras->units[extra_index] : NULL;
}

DG_INLINE Unit *unit_of(PyCodeObject *code) {
    Unit *unit = attached_unit(code);
    if (unit && DG_UNLIKELY(!unit->code)) prepare_unit(unit, code);
    return unit;
}

/* The unit of any object that is a compiled function. */
DG_INLINE Unit *unit_of_function(PyObject *o) {
    if (!PyFunction_Check(o)) return NULL;
    PyFunctionObject *function = (PyFunctionObject *)o;
    return unit_of((PyCodeObject *)function->func_code);
}

/* Whether the interpreter must run this code, so that somebody gets its events. */
DG_INLINE bool is_watched(PyThreadState *ts, PyCodeObject *code) {
#if PY_MINOR_VERSION >= 12
    if (DG_UNLIKELY(dg_was_monitored(code)))
        for (size_t event = 0; event < sizeof code->_co_monitoring->local_monitors.tools; event++)
            if (code->_co_monitoring->local_monitors.tools[event]) return true;
#endif
    return dg_tracing(ts);
}
