/* What generated code and the runtime agree on.
 *
 * A function's locals and value stack stay in its frame, laid out as the interpreter would have them. Each operation
 * is a Site, whose helper takes its operands from the frame and leaves its results there, so an error, a `yield` or a
 * hand-over to the interpreter never has anything to save.
 */
#pragma once

#include "values.h"

typedef struct Site Site;
typedef struct Unit Unit;

/* Gives 0 to go on, 1 to take a branch, and DG_FAILED after an error or to hand the frame back. */
typedef int (*Helper)(PyThreadState *ts, Frame *f, Site *site);
enum { DG_FAILED = -1 };

/* Runs a frame that is already the current one. Gives 0 after an error or to hand the frame back. */
typedef Ref (*Body)(PyThreadState *ts, Frame *f);

/* Calls a function, taking over it and one argument for each parameter. `caller` is NULL unless it is native. */
typedef Ref (*Entry)(PyThreadState *ts, Ref *arguments, Ref function, Frame *caller, Unit *unit);

// clang-format off
#define DG_OPERATIONS(X) \
    X(poll) X(catch) X(hand_back) X(consult) X(pop) X(box) \
    X(unbound_local) X(store_local) X(delete_local) X(make_cell) X(copy_free_variables) \
    X(load_cell) X(store_cell) X(delete_cell) X(load_class_cell) \
    X(load_global) X(store_global) X(delete_global) X(load_name) X(store_name) X(delete_name) X(load_locals) \
    X(load_class_global) X(load_build_class) X(load_common) X(import_name) X(import_from) \
    X(load_attribute) X(load_method) X(store_attribute) X(delete_attribute) X(load_super) X(load_special) \
    X(load_item) X(store_item) X(delete_item) X(load_slice) X(store_slice) \
    X(unary) X(not) X(to_bool) X(binary) X(compare) X(is) X(contains) X(test) X(test_none) \
    X(build_tuple) X(build_list) X(build_set) X(build_dict) X(build_keyed_dict) X(build_slice) X(build_string) \
    X(list_append) X(list_extend) X(list_to_tuple) X(set_add) X(set_update) X(dict_add) X(dict_update) \
    X(unpack) X(unpack_starred) X(convert) X(format) \
    X(make_function) X(set_function_attribute) X(call) X(call_unpacked) \
    X(get_iterator) X(next) X(get_delegate) X(get_awaitable) X(get_async_iterator) X(get_async_next) X(send) \
    X(wrap_async_value) X(convert_stop_iteration) \
    X(raise) X(reraise) X(push_exception) X(pop_exception) X(match_exception) X(match_exception_group) \
    X(ends_async_for) X(enter_context) X(exit_context) \
    X(get_length) X(match_type_flag) X(match_keys) X(match_class)
// clang-format on

#define DG_ENUMERATE(name) DG_##name,
enum { DG_OPERATIONS(DG_ENUMERATE) };

/* What the compiler knows of a site. Places in the bytecode are counted in code units. */
typedef struct {
    uint32_t operation;
    uint32_t start;  /* the instruction, with its EXTENDED_ARG prefixes */
    uint32_t offset; /* the instruction itself */
    uint32_t next;   /* where the interpreter could go on after this operation, or 0 */
    uint32_t top;    /* the frame's top before the operation */
    uint32_t argument;
    int32_t name;     /* 1 + an index of co_names, or -1 - an index of co_consts, or 0 */
    uint32_t offsets; /* a bit for each stack slot that holds the offset of a raising instruction */
} SiteInfo;

struct Site {
    Helper run; /* a helper may replace itself with one that suits the operands it meets */
    _Py_CODEUNIT *ip;
    uint32_t top, argument;
    PyObject *name;
    /* The inline cache, which holds while `version` matches. It owns no references. */
    uint32_t version, index;
    union {
        PyObject *object;
        struct {
            uint32_t version, offset; /* for a module that the compiler did not expect; 0 at first */
        } in_module;
    };
    union {
        PyDictKeysObject *keys;
        uint64_t builtins_version;
        Unit *unit;
        PyObject *class;
        struct {
            uint32_t version;
            uint16_t offset, length; /* `length` is the least that a tuple must have, or 0 for a slot */
        } field;
    };
    const SiteInfo *info;
};

/* The native twin of one code object. */
struct Unit {
    Body body;
    Entry enter; /* NULL for the runtime's general one */
    const SiteInfo *infos;
    uint32_t site_count;
    Site *sites;
    Ref *constants;
    /* The rest is set by the runtime, at first use. */
    PyCodeObject *code;
    uint32_t parameters;
    bool is_plain; /* takes positional parameters only */
    uint64_t calls;
    Unit *next;
};

enum {
    DG_CALLER_UNSYNCED = 1, /* the previous frame is native, and may hold Refs that CPython does not understand */
    DG_HANDED_BACK = 2,
};

/* What `find_item` and its kin give when only the general operation can tell. */
#define DG_UNKNOWN ((PyObject *)2)

// clang-format off
#define DG_KNOWN_BUILTINS(X) X(len) X(isinstance) X(abs) X(min) X(max) X(ord) X(chr) X(next) X(getattr) X(hasattr)
#define DG_KNOWN_METHODS(X) \
    X(list, PyList_Type, append) X(list, PyList_Type, pop) X(dict, PyDict_Type, get) X(set, PySet_Type, add) \
    X(generator, PyGen_Type, send) X(str, PyUnicode_Type, startswith) X(str, PyUnicode_Type, endswith) \
    X(str, PyUnicode_Type, isdigit) X(str, PyUnicode_Type, isalpha) X(str, PyUnicode_Type, isalnum) \
    X(str, PyUnicode_Type, isspace) X(str, PyUnicode_Type, isupper) X(str, PyUnicode_Type, islower)
// clang-format on
#define DG_DECLARE_OBJECT(name) PyObject *name;
#define DG_DECLARE_METHOD(prefix, type, name) PyObject *prefix##_##name;

/* Every extension carries the runtime, and all of them use the copy that was loaded first, through this table.
 * The `find` functions never run Python code, raise or change anything but caches; they lend what they give. */
typedef struct {
    int (*unwind)(PyThreadState *ts, Frame *f);
    Entry enter;
    Ref (*leave)(PyThreadState *ts, Frame *f, Ref result, Frame *caller, uint32_t released);
    Ref (*start_generator)(PyThreadState *ts, Frame *f, Site *site);
    Ref (*decline)(Frame *f);
    Ref (*yield)(Frame *f, Site *site);
    int (*after_call)(PyThreadState *ts, Frame *f, Site *site, Ref *result);
    void (*destroy)(Frame *f, Site *site, uint32_t top, PyObject *o);
    bool (*put)(PyObject **place, Ref v, Frame *f, uint32_t top);
    bool (*put_attribute)(Site *site, PyObject *o, Ref v, Frame *f, uint32_t top);
    bool (*put_item)(PyObject *container, Ref key, Ref v, Frame *f, uint32_t top);
    bool (*append)(PyObject *list, Ref v, Frame *f, uint32_t top);
    PyObject *(*find_global)(Site *site, PyObject *globals, PyObject *builtins);
    PyObject *(*find_attribute)(Site *site, PyObject *o);
    PyObject *(*find_method)(Site *site, PyObject *o);
    PyObject *(*find_getter)(Site *site, PyObject *o);
    PyObject *(*find_item)(PyObject *container, Ref key);
    PyObject *(*find_in_dict)(PyObject *dict, Ref key);
    int64_t (*find_wide_int)(PyObject *o);
    int64_t (*find_length)(PyObject *o);
    int (*find_truth)(PyObject *o);
    int (*find_order)(Ref a, Ref b, int comparison);
    int (*find_membership)(Ref item, PyObject *container);
    int (*find_instance)(Ref v, PyObject *classes);
    int (*find_affix)(PyObject *text, Ref affix, int direction);
    bool (*find_math)(PyObject **memo, PyObject *function, const char *name);
    struct {
        DG_KNOWN_BUILTINS(DG_DECLARE_OBJECT)
        DG_KNOWN_METHODS(DG_DECLARE_METHOD)
    } known;
    PyObject **characters; /* the strings of one ASCII character */
} Runtime;

typedef struct {
    PyModuleDef definition;
    const char *file_name; /* of the source, which is taken to lie beside the extension; NULL for `dragoman run` */
    const char *prelude;   /* Python to run before the body, or NULL */
    const char *marshalled;
    size_t marshalled_size;
    Unit *units; /* one for each code object, in preorder */
    Runtime *runtime;
    PyObject *code;
    bool is_attached;
} Module;

__attribute__((visibility("hidden"))) PyObject *dg_define_module(Module *module);

DG_INLINE void dg_locate(Frame *f, Site *site, uint32_t top) {
    DG_IP(f) = site->ip;
    dg_set_top(f, top);
}

/* Makes `f` the current frame of a call. It borrows the code, which its module keeps for ever. */
DG_INLINE void dg_link(PyThreadState *ts, Frame *f, PyCodeObject *code, Ref function, Frame *caller) {
    PyFunctionObject *object = (PyFunctionObject *)dg_object(function);
    DG_CODE_REF(f) = (Ref)code | DG_NULL;
    DG_FUNCTION_REF(f) = function;
    f->f_globals = object->func_globals;
    f->f_builtins = object->func_builtins;
    f->f_locals = NULL;
    f->frame_obj = NULL;
    DG_IP(f) = _PyCode_CODE(code) - DG_IP_LAG;
    /* The last word of the header holds the owner, which is the thread, and our flags. */
    dg_slots(f)[-1] = 0;
    DG_FLAGS(f) = caller ? DG_CALLER_UNSYNCED : 0;
    f->previous = DG_CURRENT_FRAME(ts);
    DG_CURRENT_FRAME(ts) = f;
    DG_DEPTH_LEFT(ts)--;
}
