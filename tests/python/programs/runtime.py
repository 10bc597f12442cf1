"""Prints its minor version, the address of its runtime and the folder of its headers, and waits."""
import ctypes
import sys
import sysconfig

runtime = ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
print(sys.version_info.minor, runtime, sysconfig.get_path("include"), sep="\n", flush=True)
sys.stdin.read()
