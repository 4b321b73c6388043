"""A company's network: a proxy, and certificates from a private authority."""

import ipaddress
import os
import ssl
import sys
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchwright.schemas.errors import InputError
from support.bench import Bench
from support.commands import pool_only
from support.providers import Provider, closed_port
from support.providers_client import Rig, question
from support.simulation import make_seeds


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith("_PROXY") or name.startswith("SSL_")]:
        monkeypatch.delenv(name)
    forget_litellms_client()
    yield
    forget_litellms_client()


def forget_litellms_client():
    """It reads the variables once for each process."""
    if litellm := sys.modules.get("litellm"):
        vars(litellm).pop("module_level_aclient", None)


@pytest.fixture
def private_authority(tmp_path):
    """A server's context, and the file that makes a client trust it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=Private"), timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, certificate, secret = serialization.Encoding.PEM, tmp_path / "ca.pem", tmp_path / "key.pem"
    certificate.write_bytes(builder.add_extension(loopback, False).sign(key, hashes.SHA256()).public_bytes(pem))
    secret.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, secret)
    return context, str(certificate)


async def check_and_ask(client):
    await client.preflight(["m"])
    return (await client.ask(question())).text


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_VERIFY"])
def test_the_checks_and_the_calls_trust_the_same_certificates(
    tmp_path, route, private_authority, monkeypatch, variable
):
    context, certificate = private_authority
    with Provider(tls=context) as provider:
        with pytest.raises(InputError, match="SSL_CERT_FILE"):
            Rig(tmp_path, m=provider.entry(route)).preflight()
        monkeypatch.setenv(variable, certificate)
        assert Rig(tmp_path, m=provider.entry(route), retries={"attempts": 1}).run(check_and_ask) == "echo hi"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_the_checks_and_the_calls_go_through_the_proxy(tmp_path, provider, route, monkeypatch, variable):
    monkeypatch.setenv(variable, provider.url)  # It answers for any host, as a proxy would.
    with closed_port("127.0.0.2") as behind:
        entry = provider.entry(route)
        entry["base_url"] = entry["base_url"].replace(provider.url, behind)
        assert Rig(tmp_path, m=entry, retries={"attempts": 1}).run(check_and_ask) == "echo hi"
    assert len(provider.heard) == 2


@pytest.mark.slow
def test_the_temporary_server_is_not_reached_through_the_proxy(tmp_path, provider):
    made = Bench(tmp_path, provider, make_seeds(2), roles=pool_only("m"))
    environment = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    with closed_port() as proxy:
        done = made.cli("evaluate", env=environment | {"HTTP_PROXY": proxy, "NO_PROXY": "localhost"})
    assert (done.returncode, provider.requests) == (0, 2), done.stderr
