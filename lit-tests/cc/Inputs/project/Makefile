# An ordinary offload project that knows nothing of ompforge.
CFLAGS += -O2 -fopenmp --offload-arch=gfx90a

example: main.o libsums.a peak.o
	$(CC) $(CFLAGS) main.o peak.o libsums.a -o $@

libsums.a: sum.o
	$(AR) rcs $@ $^

peak.o: peak.cpp
	$(CC) $(CFLAGS) -fno-exceptions -c $<
