"""Writes a C program from what Intel's ittnotify.h declares, to be compiled against either header.

Usage: from_intel.py facts|calls FOLDER
  facts  requires every macro and type, and prints every constant and layout
  calls  makes every call, and tests every call's pointer
"""
import re
import subprocess
import sys

# With these Intel's header declares its own slots and spells their symbols.
MACHINERY = {"ITT_STUB", "ITT_STUBV", "ITT_JOIN_AUX", "ITT_VERSIONIZE", "ITTNOTIFY_NAME_AUX",
             "INTEL_ITTNOTIFY_PREFIX", "INTEL_ITTNOTIFY_POSTFIX", "_ITTNOTIFY_PRIVATE_",
             "__itt_err", "__itt_error_handler"}


def read_header(folder):
    """Gives the macros that the header itself defines, and its declarations on one line."""
    header = f"{folder}/ittnotify.h"
    output = subprocess.check_output(["cc", "-E", "-dD", "-DINTEL_ITTNOTIFY_API_PRIVATE", header],
                                     text=True)
    macros, code, is_inside = {}, [], False
    for line in output.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_inside = marker[1] == header
        elif is_inside and (macro := re.match(r"#define (\w+)(.*)", line)):
            if macro[1] not in MACHINERY:
                macros[macro[1]] = macro[2].strip()
        elif is_inside and not line.startswith("#"):
            code.append(line)
    return macros, re.sub(r"\s+", " ", " ".join(code))


def functions_in(code):
    found = re.findall(r"(?<=[;}]) ((?:const )?\w+ ?\*?) ?(__itt_\w+) ?\(([^()]*)\)(?=;)",
                       "; " + code.strip())
    return [(result.strip(), name, parameters) for result, name, parameters in found
            if name not in MACHINERY]


def same_type(left, right):
    return f'_Static_assert(__builtin_types_compatible_p({left}, {right}), "{left}");'


def show(expression):
    return f'printf("%s %lld\\n", "{expression}", (long long)({expression}));'


def facts(macros, code):
    for name, body in macros.items():
        yield f"#ifndef {name}\n#error {name} is missing\n#endif"
        if re.fullmatch(r"\d\w*|ITT_(OS|PLATFORM)_\w+|__itt_(scope|context)_\w+|.*-1LL\)", body):
            yield show(name)
    for tag, body, name in re.findall(r"typedef enum (\w*) ?\{(.*?)\} (\w+);", code):
        yield same_type(f"enum {tag}" if tag else name, name)
        yield from (show(member.split()[0]) for member in body.split(",") if member.strip())
    for tag, body, name in re.findall(r"typedef struct (\w+) \{(.*?)\} (\w+);", code):
        yield same_type(f"struct {tag}", name)
        yield show(f"sizeof({name})")
        for member_type, members in re.findall(r" (.*?[ *])(\w+(?:, \w+)*);", body):
            for member in members.split(", "):
                yield show(f"offsetof({name}, {member})")
                yield same_type(f"__typeof__(&(({name} *)0)->{member})", f"{member_type} *")
    for meaning, name in re.findall(r"typedef ([\w *]+[ *])(\w+);", code):
        yield same_type(name, meaning)
    pointers = re.findall(r"typedef ([\w *]+)\( ?\* ?(\w+)\) ?(\(.*?\));", code)
    for result, name, parameters in pointers:
        yield same_type(name, f"{result} (*){parameters}")
    for result, name, parameters in functions_in(code):
        pointer = f"{name}_ptr" if name in macros else f"&{name}"
        yield same_type(f"__typeof__({pointer})", f"{result} (*)({parameters})")


def calls(macros, code):
    yield "static __itt_domain domain; domain.flags = 1;"
    for _, name, parameters in functions_in(code):
        declarations, arguments = [], []
        for parameter in parameters.split(","):
            # A parameter of one word has a type and no name.
            kind = re.sub(r"(?<=[ *])\w+$", "", parameter.strip())
            if kind == "..." or "__itt_domain" in kind:
                arguments.append("1" if kind == "..." else "&domain")
            elif kind != "void":
                arguments.append(f"argument{len(arguments)}")
                declarations.append(f"static {kind} {arguments[-1]}; (void){arguments[-1]};")
        call = f"{name}({', '.join(arguments)})"
        if name in macros:
            yield f"{{ {' '.join(declarations)} {call}; }}"
            yield f'printf("{name}_ptr %d\\n", {name}_ptr != 0);'
        else:
            yield f"{{ {' '.join(declarations)} if (argc > 1) {call}; }}"


def main(what, folder):
    print("#define INTEL_ITTNOTIFY_API_PRIVATE\n#include <ittnotify.h>\n#include <stdio.h>")
    print("int main(int argc, char **argv) { (void)argc, (void)argv;")
    print("\n".join({"facts": facts, "calls": calls}[what](*read_header(folder))))
    print("return 0; }")


main(*sys.argv[1:])
