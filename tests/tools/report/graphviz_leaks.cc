// Graphviz 2.42 and the font libraries under it do not free all that a layout allocates.
// LeakSanitizer calls this to learn which libraries' allocations to pass over; ours still count.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libcdt\nleak:libcgraph\nleak:libgvc\nleak:libfontconfig\nleak:libglib\n";
}
