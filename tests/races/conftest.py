def pytest_addoption(parser):
    parser.addoption("--corpus-runs", type=int, default=1, metavar="N", help="judge each small program N times")
    parser.addoption("--random-programs", type=int, default=60, metavar="N", help="programs of each kind to generate")


def pytest_generate_tests(metafunc):
    if "repetition" in metafunc.fixturenames:
        metafunc.parametrize("repetition", range(metafunc.config.getoption("corpus_runs", 1)))
    if "program_number" in metafunc.fixturenames:
        metafunc.parametrize("program_number", range(metafunc.config.getoption("random_programs", 60)))
