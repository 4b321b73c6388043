# Benchwright at its tested versions. docs/remote.md shows how to add a benchmark, and run it from a work pool.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/benchwright
RUN /opt/benchwright/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/benchwright /opt/benchwright
RUN useradd --create-home --uid 1000 benchwright && install -d -o benchwright /benchmark
# A pool starts Prefect before Benchwright can switch its telemetry off.
ENV PATH=/opt/benchwright/bin:$PATH DO_NOT_TRACK=1 PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false
USER 1000
WORKDIR /benchmark
CMD ["benchwright", "nightly"]
