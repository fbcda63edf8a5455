@echo off
rem deactivate.bat puts the shell back as it was.
if defined _OLD_VIRTUAL_PATH call "%~dp0deactivate.bat"
if not defined PROMPT set "PROMPT=$P$G"
set "_OLD_VIRTUAL_PATH=%PATH%"
set "_OLD_VIRTUAL_PROMPT=%PROMPT%"
for %%i in ("%~dp0..") do set "VIRTUAL_ENV=%%~fi"
set "VIRTUAL_ENV_PROMPT=@PROMPT@"
set "PATH=%VIRTUAL_ENV%\Scripts;%PATH%"
if not defined VIRTUAL_ENV_DISABLE_PROMPT set "PROMPT=(%VIRTUAL_ENV_PROMPT%) %PROMPT%"
