"""Signing in: passwords, second factors, single sign-on, and OAuth for agents."""

from config.environment import read
from config.settings.base import IS_ON_LOOPBACK, SENDS_MAIL

OPEN_SIGNUP = read("TEAMLORE_OPEN_SIGNUP")

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "workspaces.sso.adapter.SignOnAdapter"
ACCOUNT_EMAIL_CONFIRMATION_AUTHENTICATED_REDIRECT_URL = "profile"
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "optional" if SENDS_MAIL else "none"
ACCOUNT_FORMS = {
    "signup": "workspaces.auth.accounts.SignupForm",
    "reset_password_from_key": "workspaces.auth.accounts.ResetForm",
}
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
# The third way that allauth knows, a mailed code, has no route here.
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None

MFA_ADAPTER = "workspaces.auth.accounts.SecondFactorAdapter"
# A squatter's passkey would outlive the true owner's password reset. But without mail nobody can verify.
MFA_ALLOW_UNVERIFIED_EMAIL = not SENDS_MAIL
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_TOTP_ISSUER = "Teamlore"
MFA_TOTP_TOLERANCE = 1
MFA_WEBAUTHN_ALLOW_INSECURE_ORIGIN = IS_ON_LOOPBACK

# Single sign-on

DNS_SERVER = read("TEAMLORE_DNS_SERVER")
PRIVATE_NETWORKS = read("TEAMLORE_PRIVATE_NETWORKS")
SOCIALACCOUNT_ADAPTER = "workspaces.sso.views.login.SocialAccountAdapter"
SOCIALACCOUNT_QUERY_EMAIL = True
PUBLIC_PROVIDERS = {
    name: {"client_id": client_id, "secret": read(f"TEAMLORE_{name.upper()}_CLIENT_SECRET")}
    for name in ("github", "google", "microsoft")
    if (client_id := read(f"TEAMLORE_{name.upper()}_CLIENT_ID"))
}

# OAuth for agents

# The only hosts from which a client's metadata document is fetched.
OAUTH_CLIENT_HOSTS = read("TEAMLORE_OAUTH_CLIENT_HOSTS")
# Listed, because some schemes make a browser run a script or start a system program.
OAUTH_APP_SCHEMES = read("TEAMLORE_OAUTH_APP_SCHEMES")
