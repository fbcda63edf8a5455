# Run this in PowerShell. `deactivate` puts the shell back as it was.

if (Test-Path function:deactivate) { deactivate }

function global:deactivate {
    $env:PATH = $global:_OLD_VIRTUAL_PATH
    $function:global:prompt = $global:_OLD_VIRTUAL_PROMPT
    Remove-Item env:VIRTUAL_ENV, env:VIRTUAL_ENV_PROMPT, function:deactivate
}

$global:_OLD_VIRTUAL_PATH = $env:PATH
$global:_OLD_VIRTUAL_PROMPT = $function:prompt
$env:VIRTUAL_ENV = Split-Path -Parent $PSScriptRoot
$env:VIRTUAL_ENV_PROMPT = '@PROMPT@'
$env:PATH = $PSScriptRoot + [IO.Path]::PathSeparator + $env:PATH
if (-not $env:VIRTUAL_ENV_DISABLE_PROMPT) {
    function global:prompt { "($env:VIRTUAL_ENV_PROMPT) " + (& $global:_OLD_VIRTUAL_PROMPT) }
}
