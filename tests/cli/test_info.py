import memrt


def test_json_is_the_models_own_description(cli, tiny):
    assert cli("info", tiny, "--format", "json").records == [memrt.load(tiny).info()]


def test_text_names_the_backend_that_would_run(cli):
    for backend in ("native", "onnxruntime"):
        assert ["backend", backend] in [line.split() for line in cli("info", "--backend", backend).out.splitlines()]


def test_a_file_that_is_no_model_gets_one_line(cli, story):
    result = cli("info", story("Mary went to the garden."))
    assert (result.status, result.out, len(result.err.splitlines())) == (1, "", 1)
