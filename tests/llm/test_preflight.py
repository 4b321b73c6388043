"""A model that cannot be used is named before anything is paid for."""

from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from benchwright.llm.transports.http import check_listed
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.models import ModelSpec
from support.providers import KEY, MODELS, closed_port
from support.providers_client import Rig, question


def refusal(root, entry, **more):
    with pytest.raises(InputError) as caught:
        Rig(root, m=entry, **more).preflight()
    assert len(str(caught.value).splitlines()) <= 2
    return str(caught.value)


def test_a_good_model_passes_with_no_completion(tmp_path, provider, route):
    provider.models = list(MODELS.values())
    Rig(tmp_path, m=provider.entry(route)).preflight()
    assert provider.requests == 0


def test_each_cause_is_named(tmp_path, provider, route, monkeypatch):
    provider.models = list(MODELS.values())
    monkeypatch.setenv("WRONG", "not-the-right-key")
    assert "UNSET_KEY is not set" in refusal(tmp_path, provider.entry(route, api_key_env="UNSET_KEY"))
    assert KEY not in refusal(tmp_path, provider.entry(route, api_key_env=KEY))
    rejected = refusal(tmp_path, provider.entry(route, api_key_env="WRONG"))
    assert "rejected. Check WRONG" in rejected and "not-the-right-key" not in rejected
    assert "nearest: gpt-4o-mini" in refusal(tmp_path, provider.entry(route, model="gpt-4o-mnii"))
    Rig(tmp_path, m=provider.entry(route, model="gpt-4o-mnii", listed=False)).preflight()
    with closed_port() as url:
        assert f"{url[7:]} cannot be reached" in refusal(tmp_path, provider.entry(route, base_url=url))
    assert provider.requests == 0


def test_a_named_provider_uses_its_usual_variables(tmp_path, provider, monkeypatch):
    entry = {"model": "anthropic/claude-haiku-4-5"}
    monkeypatch.setenv("ANTHROPIC_API_BASE", f"{provider.url}/anthropic")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    assert "ANTHROPIC_API_KEY is not set" in refusal(tmp_path, entry)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    Rig(tmp_path, m=entry).preflight()
    assert Rig(tmp_path, m=entry).ask([question()])[0].text == "echo hi"


def test_names_that_lead_nowhere(tmp_path):
    assert "provider/model" in refusal(tmp_path, {"model": "antropic/claude"})
    assert "No module named 'nowhere'" in refusal(tmp_path, {"model": "python/nowhere:f"})
    assert "takes `messages` and `tools`" in refusal(tmp_path, {"model": "python/json:loads"})


def test_a_dollar_cap_needs_prices_whatever_other_caps_there_are(tmp_path, provider):
    assert "no price is known for m" in refusal(tmp_path, provider.entry(), budget={"usd": 1})
    assert "no price is known for m" in refusal(tmp_path, provider.entry(), budget={"usd": 1, "calls": 9})
    Rig(tmp_path, m=provider.entry(), budget={"calls": 9}).preflight()


@pytest.mark.parametrize(
    "listing",
    [{"data": [{"id": "qwen3:latest"}]}, {"data": [{"id": "a.gguf", "owned_by": "llamacpp"}]}, [], {"data": 3}],
)
def test_a_name_passes_a_list_that_does_not_rule_it_out(listing):
    assert check_listed("qwen3", listing) is None


@pytest.mark.parametrize(
    "setting",
    [{"base_url": "localhost:8000"}, {"base_url": "http://h:port"}, {"params": {"n": 3}}, {"params": {"api_key": "k"}}],
)
def test_entries_that_cannot_work_are_refused(setting):
    with pytest.raises(ValidationError):
        ModelSpec(model="m", **setting)


@pytest.mark.parametrize(("days", "said"), [(30, "in 30 days"), (-1, "was due to be retired"), (200, None)])
def test_a_retirement_is_announced(tmp_path, provider, caplog, monkeypatch, days, said):
    listing = {"deprecation_date": str(datetime.now(UTC).date() + timedelta(days))}
    monkeypatch.setattr("benchwright.llm.preflight.listing_of", lambda spec: listing)
    Rig(tmp_path, m=provider.entry()).preflight()
    assert said in caplog.text if said else not caplog.text
