"""Plugins that compile in no time."""

import re

from hornbeam._paths import include_dir

INTERFACE = include_dir() / "hornbeam/detail/plugin/interface.hpp"
STAMP = re.search(r'kStamp = (".*")', INTERFACE.read_text())


def stub(*names, stamp=STAMP[1]):
    """Write a plugin that lists names and can do no more, without the slow standard headers."""
    entries = "nullptr"
    for name in names:
        entries = f"new Entry{{{name}, 0, nullptr, {entries}}}"
    return f"""
    struct Entry {{ const char* name; decltype(sizeof 0) n; void* factory; Entry* next; }};
    struct Status {{ char code; const char* text; }};
    Status (*describe)() = [] {{ return Status{{}}; }};
    struct {{ const char* stamp; Entry* first; void* table; }} all{{{stamp}, {entries}, &describe}};
    extern "C" [[gnu::visibility("default")]] void* hornbeam_plugin() {{ return &all; }}
    """
