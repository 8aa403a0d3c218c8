from console.ports import LOOPBACK, free_port, listen


def test_a_free_port_is_not_given_out_again_before_its_server_takes_it():
    ports = [free_port() for _ in range(500)]

    assert len(set(ports)) == len(ports)
    with listen(LOOPBACK, ports[0]) as server:
        assert server.getsockname() == (LOOPBACK, ports[0])
