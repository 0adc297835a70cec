#include "tools/cli/commands.h"

int main(int argc, char** argv) { return seamline::RunSeamline(argc, argv); }
