int scale(int value, int factor) { return (value ^ factor) * 4; }
int untouched(void) { return 1; }
