"""Writes C programs whose one kernel has any number of one construct."""

from collections.abc import Callable, Iterable

PARALLEL_REGION = ["#pragma omp parallel for", "for (int i = 0; i < n; i++) b[i] += a[i];"]
MAPS = "map(tofrom : a[:n], b[:n]) map(to : c[:n])"


def program(body: Iterable[str]) -> str:
    """The arrays are parameters of an exported function, so that the optimizer knows nothing of them."""
    lines = "".join(f"  {line}\n" for line in body)
    return f"void run(int n, double *a, double *b, int *c) {{\n{lines}}}\n\nint main(void) {{ return 0; }}\n"


def block(head: Iterable[str], body: Iterable[str]) -> list[str]:
    return [*head, "{", *(f"  {line}" for line in body), "}"]


def combined_loop(clauses: str, body: Iterable[str]) -> list[str]:
    directive = f"#pragma omp target teams distribute parallel for {MAPS} {clauses}"
    return block([directive.strip(), "for (int i = 0; i < n; i++)"], body)


def teams(body: Iterable[str]) -> list[str]:
    return block([f"#pragma omp target teams {MAPS}"], body)


def reductions(count: int) -> str:
    def reduction(k: int) -> list[str]:
        loop = [
            "#pragma omp parallel for reduction(+ : sum)",
            f"for (int i = 0; i < n; i++) sum += a[i] * {k};",
        ]
        return block([], ["double sum = 0;", *loop, f"b[{k}] = sum;"])

    return program(teams(line for k in range(count) for line in reduction(k)))


def reduction_variables(count: int) -> str:
    """The plugin refuses many hundreds of them, for want of shared memory."""
    sums = [f"sum{k}" for k in range(count)]
    updates = (f"{name} += a[i] * {k};" for k, name in enumerate(sums))
    loop = combined_loop(f"reduction(+ : {', '.join(sums)})", updates)
    results = (f"b[{k}] = {name};" for k, name in enumerate(sums))
    return program([*(f"float {name} = 0;" for name in sums), *loop, *results])


def team_arrays(count: int) -> str:
    def use(k: int) -> list[str]:
        fill = ["#pragma omp parallel for", f"for (int i = 0; i < 64; i++) tile[i] = a[i] * {k};"]
        return block([], ["double tile[64];", *fill, f"b[{k}] = tile[n % 64];"])

    return program(teams(line for k in range(count) for line in use(k)))


def worksharing_loops(count: int) -> str:
    loops = (["#pragma omp for", f"for (int i = 0; i < n; i++) b[i] += a[i] * {k};"] for k in range(count))
    return program(teams(block(["#pragma omp parallel"], (line for loop in loops for line in loop))))


def sequential_stores(count: int) -> str:
    return program(teams([*(f"a[{k}] = b[{k}] + {k};" for k in range(count)), *PARALLEL_REGION]))


def loop_statements(count: int) -> str:
    statements = (f"b[i * {count} + {k}] = a[i] + {k};" for k in range(count))
    return program(combined_loop("", statements))


def conditional_stores(count: int) -> str:
    return program(teams([*(f"if (c[{k}]) a[{k}] = b[{k}] + {k};" for k in range(count)), *PARALLEL_REGION]))


def bounded_stores(count: int) -> str:
    return program(teams([*(f"if (n > {k}) a[{k}] = {k};" for k in range(count)), *PARALLEL_REGION]))


Kernel = Callable[[int], str]

# The smaller of each kernel's two sizes.
GROWING: dict[Kernel, int] = {
    reductions: 200,
    reduction_variables: 80,
    team_arrays: 200,
    worksharing_loops: 200,
    sequential_stores: 1000,
    loop_statements: 1000,
}
WHOLE_BUILD: dict[Kernel, int] = {conditional_stores: 2000, bounded_stores: 2000}
