# Use with `source`. `deactivate` puts the shell back as it was.

functions -q deactivate; and deactivate

function deactivate
    set -gx PATH $_OLD_VIRTUAL_PATH
    set -e VIRTUAL_ENV VIRTUAL_ENV_PROMPT _OLD_VIRTUAL_PATH
    if functions -q _old_fish_prompt
        functions -e fish_prompt
        functions -c _old_fish_prompt fish_prompt
    end
    functions -e _old_fish_prompt deactivate
end

set -l scripts (builtin realpath (dirname (status filename)))
set -g _OLD_VIRTUAL_PATH $PATH
set -gx VIRTUAL_ENV (dirname $scripts)
set -gx VIRTUAL_ENV_PROMPT '@PROMPT@'
set -gx PATH $scripts $PATH
if test -z "$VIRTUAL_ENV_DISABLE_PROMPT"; and functions -q fish_prompt
    functions -c fish_prompt _old_fish_prompt
    function fish_prompt
        printf '(%s) ' $VIRTUAL_ENV_PROMPT
        _old_fish_prompt
    end
end
