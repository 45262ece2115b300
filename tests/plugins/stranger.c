/* A shared library that is no plugin. */
int Answer(void) { return 1; }
