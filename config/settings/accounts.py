"""Signing in with a password, a passkey or a second factor."""

from config.settings.base import INSTALLED_APPS, SENDS_MAIL, env, site

INSTALLED_APPS += ["allauth", "allauth.account", "allauth.mfa"]

OPEN_SIGNUP = env.bool("TEAMLORE_OPEN_SIGNUP", False)
# Each is called with the request and the membership before a workspace's page, and may answer in its place.
WORKSPACE_GUARDS = [
    "workspaces.guards.not_deleted",
    "workspaces.guards.not_closed",
    "workspaces.guards.second_factor",
]

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "workspaces.accounts.AccountAdapter"
ACCOUNT_EMAIL_CONFIRMATION_AUTHENTICATED_REDIRECT_URL = "profile"
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "optional" if SENDS_MAIL else "none"
ACCOUNT_FORMS = {
    "signup": "workspaces.accounts.SignupForm",
    "reset_password_from_key": "workspaces.accounts.ResetForm",
}
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
# The third way that allauth knows, a mailed code, has no route here.
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None

MFA_ADAPTER = "workspaces.accounts.SecondFactorAdapter"
# A squatter's passkey would outlive the true owner's password reset. But without mail nobody can verify.
MFA_ALLOW_UNVERIFIED_EMAIL = not SENDS_MAIL
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_TOTP_ISSUER = "Teamlore"
MFA_TOTP_TOLERANCE = 1
MFA_WEBAUTHN_ALLOW_INSECURE_ORIGIN = site.hostname == "localhost"
