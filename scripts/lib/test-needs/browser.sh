# The example host is tested in Chromium. Without one, that test is skipped and says so.
if ! have chromium && ! have chromium-browser && ! have google-chrome &&
  have apt-get && [ "$(id -u)" = 0 ]; then
  say "Installing Chromium"
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium; } >/dev/null ||
    say "Could not install Chromium, so the browser test will be skipped."
fi
