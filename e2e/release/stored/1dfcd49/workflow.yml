# Written by "nx g ralph:ci", and yours to edit.
# Values reach commands through `env` alone, so that no text from a plan or an input is ever run.
name: Ralph

on:
  workflow_dispatch:
    inputs:
      only:
        description: Only these projects or plan files, separated by commas
        type: string
      affected-since:
        description: Only the plans that are affected since this commit
        type: string
      runs-left:
        description: The most runs in a row
        type: string
        default: '100'
  schedule:
    - cron: "17 2 * * *"

permissions: {}

env:
  ONLY: ${{ inputs.only }}
  AFFECTED_SINCE: ${{ inputs.affected-since }}

jobs:
  plans:
    name: List the open plans
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      plans: ${{ steps.list.outputs.plans }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref_name }}
          fetch-depth: ${{ env.AFFECTED_SINCE && '0' || '1' }}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install the packages
        run: npm install --no-package-lock
      - name: List them, libraries first
        id: list
        run: npm exec --no -- ralph ci plans --only="$ONLY" --affected-since="$AFFECTED_SINCE" >> "$GITHUB_OUTPUT"

  work:
    name: ${{ matrix.loop.project || matrix.loop.plan }}
    needs: plans
    if: needs.plans.outputs.plans != '[]'
    runs-on: ubuntu-latest
    # Ralph's own limit comes first, and leaves it time to push its state.
    timeout-minutes: 340
    permissions:
      contents: write
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        loop: ${{ fromJSON(needs.plans.outputs.plans) }}
    concurrency:
      group: ralph-${{ github.ref_name }}-${{ matrix.loop.id }}
      cancel-in-progress: false
    env:
      LOOP_PLAN: ${{ matrix.loop.plan }}
      LOOP_PROJECT: ${{ matrix.loop.project }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref_name }}
          lfs: true
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install the packages
        run: npm install --no-package-lock
      - name: Work on the plan
        env:
          # Ralph hands this token to no process but its own fetches and pushes.
          RALPH_PUSH_TOKEN: ${{ secrets.RALPH_PUSH_TOKEN || github.token }}
          AGENT_COMMAND: "play"
        run: |
          # What the agent prints is no command to the runner.
          resume=$(node -p 'crypto.randomUUID()')
          echo "::stop-commands::$resume"
          status=0
          npm exec --no -- ralph run --plan="$LOOP_PLAN" ${LOOP_PROJECT:+"--project=$LOOP_PROJECT"} \
            --agent-command="$AGENT_COMMAND" --push --max-phases=1 --timeout=5h \
            --json-output="$RUNNER_TEMP/ralph-events.jsonl" || status=$?
          echo "::$resume::"
          # 3 and 4 are limits, from which the next run goes on. Hours that led to nothing are a failure.
          case $status in
            3) npm exec --no -- ralph ci result --events="$RUNNER_TEMP/ralph-events.jsonl" ;;
            4) ;;
            *) exit "$status" ;;
          esac
      - name: Write the summary and the report
        id: report
        if: ${{ !cancelled() }}
        run: |
          npm exec --no -- ralph ci summary --events="$RUNNER_TEMP/ralph-events.jsonl" >> "$GITHUB_STEP_SUMMARY"
          npm exec --no -- ralph report --plan="$LOOP_PLAN" --output="$RUNNER_TEMP/ralph-report.html"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        with:
          name: ralph-report-${{ matrix.loop.id }}
          path: ${{ runner.temp }}/ralph-report.html
          overwrite: true

  progress:
    name: See what was pushed
    needs: [plans, work]
    if: ${{ !cancelled() && needs.work.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      again: ${{ steps.compare.outputs.again }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref_name }}
          fetch-depth: ${{ env.AFFECTED_SINCE && '0' || '1' }}
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install the packages
        run: npm install --no-package-lock
      - name: Compare the stored counters
        id: compare
        env:
          PREVIOUS: ${{ needs.plans.outputs.plans }}
        run: |
          npm exec --no -- ralph ci plans --only="$ONLY" --affected-since="$AFFECTED_SINCE" \
            --previous="$PREVIOUS" >> "$GITHUB_OUTPUT"

  # A push with the default token starts no workflow. This job checks nothing out, as its token can start any.
  next:
    name: Start the next run
    needs: progress
    if: ${{ !cancelled() && needs.progress.outputs.again == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - name: Dispatch it
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          RUNS_LEFT: ${{ inputs.runs-left || '100' }}
        run: |
          if [ "$RUNS_LEFT" -gt 1 ]; then
            gh workflow run ralph.yml --ref "$GITHUB_REF_NAME" --raw-field "only=$ONLY" \
              --raw-field "affected-since=$AFFECTED_SINCE" --raw-field "runs-left=$((10#$RUNS_LEFT - 1))"
          else
            echo "::warning::Plans are still open, but this was the last of the runs in a row."
          fi
