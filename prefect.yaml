# Put this file beside benchwright.yaml, and in that folder run:
#
#   prefect work-pool create benchwright --type process
#   prefect deploy --all
#
# `benchwright schedule` makes the same deployments without this file. Use one or the other.
name: benchwright

# A worker starts somewhere else, so the deployments record this folder's full path.
build:
  - prefect.deployments.steps.run_shell_script:
      id: here
      script: pwd
      stream_output: false

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ here.stdout }}"

definitions:
  pool: &pool
    name: benchwright
  warehouse: &warehouse
    warehouse: "{{ here.stdout }}/benchwright-data"
  paths: &paths
    <<: *warehouse
    config: "{{ here.stdout }}/benchwright.yaml"

deployments:
  - name: nightly
    entrypoint: benchwright.flows.nightly.nightly
    work_pool: *pool
    parameters: *paths
    # The deadline is `execution.deadline` in benchwright.yaml: 20h after this time unless it is set.
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC

  - name: evolve
    entrypoint: benchwright.flows.evolve.evolve
    work_pool: *pool
    parameters: *paths

  - name: evaluate
    entrypoint: benchwright.flows.evaluate.evaluate
    work_pool: *pool
    parameters: *paths

  - name: separation
    entrypoint: benchwright.flows.play.play
    work_pool: *pool
    parameters: {<<: *paths, game: separation}

  - name: peer-review
    entrypoint: benchwright.flows.play.play
    work_pool: *pool
    parameters: {<<: *paths, game: peer-review}

  - name: duel
    entrypoint: benchwright.flows.play.play
    work_pool: *pool
    parameters: {<<: *paths, game: duel}

  # Its `latest` is the newest run of the benchmark in this folder's benchwright.yaml.
  - name: rerun
    entrypoint: benchwright.flows.rerun.rerun
    work_pool: *pool
    parameters: *warehouse

  # Publishes or withdraws a release. A night's summary links to its form.
  - name: release
    entrypoint: benchwright.flows.release.release
    work_pool: *pool
    parameters: *warehouse
