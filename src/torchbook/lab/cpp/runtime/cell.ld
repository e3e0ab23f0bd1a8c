/* A cell shows the host only these. So its own names never resolve to like ones in libc, and the
   linker can drop whatever they do not reach. */
VERSION { { global: main; torchbook_globals_begin; torchbook_globals_end; local: *; }; }

/* The host makes the cell's global variables after dlopen. Inside it, the loader holds a lock that
   a new thread may need, so a global that waits for torch's threads would wait for ever. */
SECTIONS {
  .torchbook_globals : ALIGN(8) {
    torchbook_globals_begin = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    torchbook_globals_end = .;
  }
} INSERT BEFORE .dynamic;
