import sys

from seamline._command import main

sys.exit(main())
