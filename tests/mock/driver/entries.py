#!/usr/bin/env python3
"""entries.py SOURCE.c... <PREPROCESSED-DRIVER.H   prints the simulated driver's exported functions

Each packs its arguments as CUPTI's header says, and passes them to the body that API() began.
"""

import re
import sys
from pathlib import Path


def entry(name: str, fields: list[str], needs_context: bool) -> str:
    names = [re.findall(r"\w+", field)[-1] for field in fields]
    kernel = "kernel_name(f)" if name.startswith("cuLaunch") and "f" in names else "NULL"
    taken = ", ".join(f'ignores_change("{each}") ? {each} : shown.{each}' for each in names)
    return f"""
CUresult do_{name}({name}_params *p);
EXPORTED CUresult {name}({", ".join(fields) or "void"}) {{
    {name}_params shown = {{{", ".join(names) or "0"}}};
    Call call = {{CUPTI_DRIVER_TRACE_CBID_{name}, "{name}", {kernel}, {"&shown" if names else 0}}};
    if (call_begin(&call, {int(needs_context)}))
        call.result = do_{name}(&({name}_params){{{taken or "0"}}});
    return call_end(&call);
}}"""


def main() -> None:
    structs = re.findall(r"typedef struct \w+ \{([^{}]*)\} (\w+)_params;", sys.stdin.read())
    fields = {name: re.findall(r"(\w[^;\n]*);", body) for body, name in structs}
    fields["cuCtxSynchronize"] = []
    print('#include "tests/mock/driver/code.h"')
    for path in sys.argv[1:]:
        for context, name in re.findall(r"\n(CONTEXT_)?API\((\w+)\)", Path(path).read_text()):
            print(entry(name, fields[name], bool(context)))


if __name__ == "__main__":
    main()
