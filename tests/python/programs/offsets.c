/* Prints what the headers of one version of CPython give for each entry of PYTHON_OFFSETS. */
#define Py_BUILD_CORE
#include <Python.h>
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_moduleobject.h>
#include <internal/pycore_runtime.h>
#include <opcode.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

#define VALUE(name, value) printf("%s %zu\n", #name, (size_t)(value))
#define FIELD(name, type, field) VALUE(name, offsetof(type, field))

int main(void)
{
    FIELD(runtime_interpreters, _PyRuntimeState, interpreters.head);
    FIELD(interpreter_next, PyInterpreterState, next);
    FIELD(interpreter_threads, PyInterpreterState, threads.head);
    FIELD(interpreter_gc, PyInterpreterState, gc);
    FIELD(gc_collecting, struct _gc_runtime_state, collecting);
    FIELD(gil_holder, struct _gil_runtime_state, last_holder);
    FIELD(gil_locked, struct _gil_runtime_state, locked);
    FIELD(gil_condition, struct _gil_runtime_state, cond);
    FIELD(thread_next, PyThreadState, next);
    FIELD(thread_interpreter, PyThreadState, interp);
    FIELD(thread_pthread, PyThreadState, thread_id);
    FIELD(thread_tid, PyThreadState, native_thread_id);
    FIELD(frame_previous, _PyInterpreterFrame, previous);
    FIELD(frame_owner, _PyInterpreterFrame, owner);
    FIELD(code_file, PyCodeObject, co_filename);
    FIELD(code_name, PyCodeObject, co_qualname);
    FIELD(code_lines, PyCodeObject, co_linetable);
    FIELD(code_first_line, PyCodeObject, co_firstlineno);
    FIELD(code_instructions, PyCodeObject, co_code_adaptive);
    FIELD(object_type, PyObject, ob_type);
    FIELD(object_length, PyVarObject, ob_size);
    FIELD(object_length, PyASCIIObject, length);
    FIELD(bytes_items, PyBytesObject, ob_sval);
    FIELD(unicode_state, PyASCIIObject, state);
    FIELD(module_dict, PyModuleObject, md_dict);
    FIELD(dict_keys, PyDictObject, ma_keys);
    FIELD(dict_values, PyDictObject, ma_values);
    FIELD(keys_log2_index_bytes, PyDictKeysObject, dk_log2_index_bytes);
    FIELD(keys_kind, PyDictKeysObject, dk_kind);
    FIELD(keys_count, PyDictKeysObject, dk_nentries);
    FIELD(keys_indices, PyDictKeysObject, dk_indices);
    FIELD(type_basic_size, PyTypeObject, tp_basicsize);
    FIELD(type_shared_keys, PyHeapTypeObject, ht_cached_keys);
    FIELD(values_items, PyDictValues, values);
    VALUE(ascii_text, sizeof(PyASCIIObject));
    VALUE(unicode_text, sizeof(PyCompactUnicodeObject));
    VALUE(opcode_return_value, RETURN_VALUE);
    VALUE(opcode_return_generator, RETURN_GENERATOR);
#ifdef RETURN_CONST
    VALUE(opcode_return_constant, RETURN_CONST);
#endif

#if PY_MINOR_VERSION == 11
    FIELD(runtime_gil, _PyRuntimeState, ceval.gil);
    FIELD(interpreter_modules, PyInterpreterState, modules);
    FIELD(cframe_previous, _PyCFrame, previous);
    FIELD(frame_is_entry, _PyInterpreterFrame, is_entry);
#else
    FIELD(interpreter_gil, PyInterpreterState, ceval.gil);
    FIELD(interpreter_modules, PyInterpreterState, imports.modules);
#endif

#if PY_MINOR_VERSION <= 12
    FIELD(thread_frame, PyThreadState, cframe);
    FIELD(cframe_frame, _PyCFrame, current_frame);
    FIELD(frame_code, _PyInterpreterFrame, f_code);
    FIELD(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
    FIELD(thread_frame, PyThreadState, current_frame);
    FIELD(frame_code, _PyInterpreterFrame, f_executable);
    FIELD(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
    return 0;
}
