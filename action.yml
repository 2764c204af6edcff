name: Check skills
description: Validates the skills and plugin manifests of a repository with a released skilldeck, and annotates the faults.

inputs:
  path:
    description: The folder to check.
    default: "."
  strict:
    description: Whether warnings fail too.
    default: "false"

runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        STRICT: ${{ inputs.strict == 'true' && '--strict' || '' }}
      run: '"$GITHUB_ACTION_PATH/.ci/released" check --format github ${STRICT:+"$STRICT"} -- "$FOLDER"'
