"""Garmin Connect's export of an account: JSON files in the folders of DI_CONNECT."""

from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout

# Older exports wrap each date in an object.
_DAY = Time("calendarDate|calendarDate.date")

VENDOR = Vendor(
    "Garmin Connect",
    marks=(Mark(r"udsfile_[^/]*\.json$"), Mark(r"_(sleepdata|summarizedactivities)\.json$")),
    folders=r"di_connect(?:/di-[^/]+)?|di-connect-[^/]+|di_[a-z_]+|it_[a-z_]+|customer_data|inreach|aviationcloud",
    download=r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}_\d+",
    stems=r"UDSFile_.*|\d{4}-\d\d-\d\d_.*sleepData|[^_]*@.*|(_\d+)?_summarizedActivities",
    identifiers={
        "userProfilePK|userProfileId|userId|userName|displayName|profileId": "subject field",
        "deviceId|unitId": "device serial",
        "name|description": "free text",
        "birthDate|dateOfBirth": "birth date",
        "*Latitude|*Longitude|locationName": "place",
    },
    ignore="*uuid*|*Id|*Pk|*version|source|rulePk|*Gmt|*Gmt.date|*Local|*Local.date|*Timestamp*|calendarDate*"
    "|durationInMilliseconds|includes*|retro|*DateTime|*Offset*",
    never_negative="stress|breath|respiration",
    others=(Other(r"\.(png|jpe?g)$", "subject field", "picture"),),
    layouts=(
        VendorLayout(
            file="udsfile_[^/]*$",
            time=_DAY,
            zone=Time("wellnessStartTimeGmt*", utc=True, offset="wellnessStartTimeLocal*"),
            skip={"includesWellnessData": "false"},
            ignore="wellness*Kilocalories|wellnessDistanceMeters",
            measures={
                "steps": "totalSteps",
                "distance": VendorColumn("totalDistanceMeters", "m"),
                "calories": "totalKilocalories",
                "active_calories": "activeKilocalories",
                "basal_calories": "bmrKilocalories",
                "fairly_active_minutes": "moderateIntensityMinutes",
                "very_active_minutes": "vigorousIntensityMinutes",
                # The plain restingHeartRate is a mean over a week.
                "resting_heart_rate": "currentDayRestingHeartRate|restingHeartRate",
                "min_heart_rate": "minHeartRate",
                "max_heart_rate": "maxHeartRate",
                "oxygen_saturation": "averageSpo2Value",
                "stress": "allDayStress.aggregatorList.TOTAL.averageStressLevel",
                "max_stress": "allDayStress.aggregatorList.TOTAL.maxStressLevel",
            },
        ),
        VendorLayout(
            "sleep",
            file="_sleepdata[^/]*$",
            time=_DAY,
            start=Time("sleepStartTimestampGMT*", utc=True),
            end=Time("sleepEndTimestampGMT*", utc=True),
            episode="sleep",
            rows="episode",
            length="bed_minutes",
            measures={
                "sleep_minutes": VendorColumn("deepSleepSeconds + lightSleepSeconds + remSleepSeconds", "s"),
                **{
                    f"{stage}_minutes": VendorColumn(f"{stage}SleepSeconds", "s")
                    for stage in ("deep", "light", "rem")
                },
                "awake_minutes": VendorColumn("awakeSleepSeconds", "s"),
                "breathing_rate": "averageRespiration",
                "sleep_score": "sleepScores.overallScore",
            },
        ),
        VendorLayout(
            "workout",
            file="_summarizedactivities",
            time=Time("startTimeLocal"),
            start=Time("startTimeLocal"),
            episode="workout",
            rows="episode",
            count="workout_count",
            measures={
                "workout_minutes": VendorColumn("duration", "ms"),
                "workout_distance": VendorColumn("distance", "cm"),
            },
        ),
        VendorLayout("health", file="_healthstatusdata", time=_DAY, measures={"hrv": "metrics.HRV.value"}),
        VendorLayout(
            "body",
            file=r"_userbiometrics\.",
            time=Time("metaData.calendarDate*"),
            versions=True,
            measures={"weight_kg": VendorColumn("weight.weight", "g")},
            traits={"height_cm": "height"},
        ),
        VendorLayout(file=r"/(user_profile|customer)\.json$", traits={"sex": "gender"}),
        # Training status, fitness age, hydration and the like have a record for each day.
        VendorLayout(
            file=r"/[\d_-]*(?P<name>[a-z][a-z0-9]*)[\d_-]*\.json$", fallback=True, time=_DAY, rows="reading"
        ),
        VendorLayout(
            file=r"(setting|profile|consent|device|zones|goal|gear|workout\.|plan|calendar|social)[^/]*$"
            r"|/(di-connect-user|customer_data|it_[a-z_]+)/[^/]+$",
            fallback=True,
        ),
    ),
)
